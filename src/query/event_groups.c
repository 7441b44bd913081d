#include "query/event_groups.h"

static void add_event(struct event_groups *groups, size_t index)
{
    const struct profile_event *event = &groups->events.items[index];
    CLEANUP(profile_samples_deinit) struct profile profile =
        profile_of_event(groups->finder.view->profile, event);
    size_t width = groups->events.count;
    for (size_t i = 0; i < profile.sample_nodes.count; i++) {
        uint32_t group =
            row_finder_group(&groups->finder, profile.sample_times.items[i],
                             profile.sample_threads.items[i], profile.sample_nodes.items[i]);
        if (group == NONE)
            continue;
        if (group == groups->order.count) {
            vector_push(&groups->order, group);
            vector_extend(&groups->tallies, width);
        }
        struct event_tally *tally = &groups->tallies.items[group * width + index];
        tally->count += profile.sample_weights.items[i];
        tally->samples += i < profile.run.sample_count;
    }
}

static int by_most_events(const void *a, const void *b, void *context)
{
    const struct event_groups *groups = context;
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    int order = 0;
    for (size_t i = 0; i < groups->events.count && !order; i++)
        order =
            COMPARE(event_tallies(groups, right)[i].count, event_tallies(groups, left)[i].count);
    return order ?: COMPARE(left, right);
}

void event_groups_init(struct event_groups *groups, const struct view *view,
                       const struct key_list *keys)
{
    *groups = (struct event_groups){profile_events(view->profile),
                                    .finder = {.view = view, .keys = *keys}};
    /* An event that is only counted says nothing of where. */
    for (size_t i = 0; i < groups->events.count; i++)
        if (!keys->count || !(groups->events.items[i].sums.flags & EVENT_IS_UNSAMPLED))
            add_event(groups, i);
    if (groups->order.count)
        qsort_r(groups->order.items, groups->order.count, sizeof(uint32_t), by_most_events, groups);
}

void event_groups_deinit(struct event_groups *groups)
{
    vector_deinit(&groups->events);
    row_finder_deinit(&groups->finder);
    vector_deinit(&groups->tallies);
    vector_deinit(&groups->order);
}

const struct event_tally *event_tallies_of(struct event_groups *groups, struct subject subject)
{
    uint32_t group = row_finder_group_of(&groups->finder, subject);
    return group < groups->order.count ? event_tallies(groups, group) : nullptr;
}
