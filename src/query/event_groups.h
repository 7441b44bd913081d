/* Each event's count, by any combination of keys. */
#pragma once

#include "profile/events.h"
#include "query/row_finder.h"

struct event_tally {
    uint64_t count, samples;
};

struct event_groups {
    struct profile_events events;
    struct row_finder finder;
    VECTOR(struct event_tally) tallies; /* for each group, by event */
    u32_vector order;                   /* of the groups: most of the first event first */
};

/* With no keys there is one group, unless the filters leave nothing. */
void event_groups_init(struct event_groups *groups, const struct view *view,
                       const struct key_list *keys);
void event_groups_deinit(struct event_groups *groups);

/* By event. */
static inline const struct event_tally *event_tallies(const struct event_groups *groups,
                                                      uint32_t group)
{
    return &groups->tallies.items[group * groups->events.count];
}

/* The tallies of the group that one of the view's own groups belongs to; null if it has none. */
const struct event_tally *event_tallies_of(struct event_groups *groups, struct subject subject);
