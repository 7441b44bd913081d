#include "query/concurrency.h"

#include <math.h>

#include "base/sort.h"

#define MOST_BINS 500000

struct late_row {
    uint64_t time, index;
};

struct layout {
    struct concurrency *concurrency;
    const uint8_t *activities;
    uint64_t *busy_until; /* by task */
    double *steps;        /* by bin: the change in the number of busy threads */
};

static void add_step(const struct layout *layout, uint64_t time, double change)
{
    const struct concurrency *concurrency = layout->concurrency;
    double place =
        (double)subtract_or_zero(time, concurrency->begin) / (double)concurrency->bin_width;
    if (place >= (double)concurrency->busy.count)
        return;
    size_t bin = (size_t)place;
    layout->steps[bin] += change * (1 - (place - (double)bin));
    layout->steps[bin + 1] += change * (place - (double)bin);
}

/* A sample stands for the stretch before it, and a thread can be busy only once at a time. */
static void lay_out(const struct layout *layout, size_t sample)
{
    const struct view *view = layout->concurrency->view;
    const struct profile *profile = view->profile;
    uint32_t thread = profile->sample_threads.items[sample],
             time = profile->sample_times.items[sample];
    uint64_t weight = profile->sample_weights.items[sample];
    if (!view->thread_is_shown[thread] || time < view->first_time || time > view->last_time ||
        layout->activities[view->unfiltered_stack_of_node[profile->sample_nodes.items[sample]]] !=
            ACTIVITY_EFFECTIVE)
        return;
    uint64_t *until = &layout->busy_until[profile->threads.items[thread].task];
    uint64_t begin = MAX(subtract_or_zero(time * profile->run.time_unit, weight),
                         profile->threads.items[thread].tid ? *until : 0);
    *until = begin + weight;
    add_step(layout, begin, 1);
    add_step(layout, *until, -1);
    layout->concurrency->effective_time += weight;
}

static void lay_out_all(const struct layout *layout)
{
    const struct profile *profile = layout->concurrency->view->profile;
    const uint32_t *times = profile->sample_times.items;
    AUTO_VECTOR VECTOR(struct late_row) unsampled = {};
    for (size_t i = profile->run.sample_count; i < profile->sample_times.count; i++)
        vector_push(&unsampled, {times[i], i});
    vector_sort_by_leading_key(&unsampled);
    /* A job's samples go forward in time only within each thread. */
    size_t next = 0;
    for (size_t i = 0; i < profile->run.sample_count; i++) {
        for (; next < unsampled.count && unsampled.items[next].time < times[i]; next++)
            lay_out(layout, unsampled.items[next].index);
        lay_out(layout, i);
    }
    for (; next < unsampled.count; next++)
        lay_out(layout, unsampled.items[next].index);
}

static size_t level_of(float busy)
{
    return (size_t)lroundf(fmaxf(busy, 0));
}

void concurrency_init(struct concurrency *concurrency, const struct view *view)
{
    const struct profile *profile = view->profile;
    uint64_t begin = view->options->begin_time, end = view_end_time(view);
    uint64_t elapsed = subtract_or_zero(end, begin),
             width = MAX(2 * profile->run.effective_interval, elapsed / MOST_BINS + 1);
    *concurrency = (struct concurrency){view, (uint32_t)MAX(profile->facts.cpu_count, 1), begin,
                                        width, .elapsed_time = elapsed};
    size_t count = (elapsed + width - 1) / width;
    vector_extend(&concurrency->busy, count);
    const uint8_t *activities = view->activities;
    AUTO_FREE uint64_t *busy_until = allocate(profile->threads.count, sizeof *busy_until);
    AUTO_FREE double *steps = allocate(count + 1, sizeof *steps);
    lay_out_all(&(struct layout){concurrency, activities, busy_until, steps});
    double busy = 0;
    for (size_t bin = 0; bin < count; bin++) {
        busy += steps[bin];
        /* Only the timing of samples can make one machine seem to run more threads than it has
         * CPUs. */
        concurrency->busy.items[bin] =
            (float)(profile->parts.count ? busy : MIN(busy, concurrency->cpus));
        size_t level = level_of(concurrency->busy.items[bin]);
        vector_extend(&concurrency->elapsed_by_level,
                      subtract_or_zero(level + 1, concurrency->elapsed_by_level.count));
        concurrency->elapsed_by_level.items[level] += MIN(width, elapsed - bin * width);
    }
}

void concurrency_deinit(struct concurrency *concurrency)
{
    vector_deinit(&concurrency->busy);
    vector_deinit(&concurrency->elapsed_by_level);
}

enum utilization utilization_of(const struct concurrency *concurrency, size_t level)
{
    double share = share_of(level, concurrency->cpus);
    return !level          ? UTILIZATION_IDLE
           : share <= 0.5  ? UTILIZATION_POOR
           : share <= 0.85 ? UTILIZATION_OK
           : share <= 1    ? UTILIZATION_IDEAL
                           : UTILIZATION_OVER;
}

const char *utilization_name(enum utilization utilization)
{
    static const char *const names[UTILIZATION_COUNT] = {"Idle", "Poor", "Ok", "Ideal", "Over"};
    return names[utilization];
}

static int by_idle_time(const void *a, const void *b)
{
    const struct idle_group *left = a, *right = b;
    return COMPARE(right->idle_time, left->idle_time) ?: COMPARE(right->time, left->time);
}

struct idle_groups group_by_idleness(const struct concurrency *concurrency,
                                     const struct key_list *keys)
{
    const struct view *view = concurrency->view;
    const struct profile *profile = view->profile;
    const uint8_t *activities = view->activities;
    CLEANUP(classes_deinit) struct classes frames = classify(view, keys, false);
    CLEANUP(classes_deinit) struct classes threads = classify(view, keys, true);
    CLEANUP(map_deinit) struct map by_classes = {};
    struct idle_groups groups = {};
    for (size_t i = 0; i < profile->sample_nodes.count && concurrency->busy.count; i++) {
        uint32_t stack = view_sample_stack(view, i), thread = profile->sample_threads.items[i];
        if (stack == NONE || activities[stack] != ACTIVITY_EFFECTIVE)
            continue;
        uint32_t frame = view->stacks.items[stack].frame;
        uint32_t *index =
            map_slot(&by_classes, pair_key(frames.of_member[frame], threads.of_member[thread]));
        if (*index == NONE)
            *index = vector_push(&groups, {.subject = {view, &view->frames.items[frame], thread}});
        uint64_t weight = profile->sample_weights.items[i];
        uint64_t middle = subtract_or_zero(profile->sample_times.items[i] * profile->run.time_unit,
                                           weight / 2 + concurrency->begin);
        size_t level = MAX(level_of(concurrency->busy.items[MIN(middle / concurrency->bin_width,
                                                                concurrency->busy.count - 1)]),
                           1);
        struct idle_group *group = &groups.items[*index];
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the map has its group
        group->time += weight;
        group->by_utilization[utilization_of(concurrency, level)] += weight;
        group->serial_time += level == 1 ? weight : 0;
        group->idle_time += weight * subtract_or_zero(concurrency->cpus, level) / level;
    }
    vector_sort(&groups, by_idle_time);
    return groups;
}
