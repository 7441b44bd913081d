/* The events of a profile, and profiles that measure by one of them in place of CPU time. */
#pragma once

#include "profile/profile.h"

struct profile_event {
    const char *name;
    struct event_count_row sums; /* of its rows */
    uint64_t samples, recorded_weight;
    double scale;         /* from a recorded weight to the events that the sample stands for */
    uint64_t total, lost; /* the first includes the second, and what no sample stands for */
};

struct profile_events {
    struct profile_event *items;
    size_t count, capacity;
};

/* In the order that they were asked for. */
struct profile_events profile_events(const struct profile *profile);
/* Without modifiers, and in any letter case, if that leaves no doubt. */
[[nodiscard]] struct error *profile_event_find(const struct profile_events *events,
                                               const char *name,
                                               const struct profile_event **event);
/* The share of the time for which it had a counter; 1 if that is not known. */
double event_running_share(const struct profile_event *event);
/* The events that one of its samples stands for, on average; 0 with none. */
double event_sample_weight(const struct profile_event *event);

/* A copy that shares all but the sample columns, which are the event's. */
struct profile profile_of_event(const struct profile *whole, const struct profile_event *event);
/* Frees what such a copy does not share. */
void profile_samples_deinit(struct profile *profile);
/* Makes the profile itself measure by the event of that name. */
[[nodiscard]] struct error *profile_measure_by(struct profile *profile, const char *name);
/* An imported recording has no timer of ours. A clock stands in, or else its first event. */
void profile_choose_measure(struct profile *profile);

[[nodiscard]] struct error *check_same_measure(const struct profile *a, const struct profile *b);

bool profile_is_imported(const struct profile *profile);
/* The timer's and all the events'. */
uint64_t profile_sample_records(const struct profile *profile);
