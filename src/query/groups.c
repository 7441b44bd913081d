#include "query/groups.h"

#include "base/parallel.h"
#include "query/lanes.h"
#include "query/sample_sums.h"

/* Up to this many sums, an array is quicker than a hash table. */
#define MOST_DENSE_CELLS (8 * MIB)

struct classes classify(const struct view *view, const struct key_list *keys, bool of_threads)
{
    size_t count = of_threads ? view->profile->threads.count : view->frames.count;
    struct classes classes = {.of_member = allocate(count, sizeof(uint32_t))};
    vector_push(&classes.first_member, 0);
    /* Each key splits the classes that the keys before it made. */
    for (size_t k = 0; k < keys->count; k++) {
        if (keys->items[k]->is_of_thread != of_threads)
            continue;
        CLEANUP(map_deinit) struct map values = {};
        CLEANUP(map_deinit) struct map split = {};
        classes.first_member.count = 0;
        for (uint32_t i = 0; i < count; i++) {
            struct subject subject = {view, of_threads ? nullptr : &view->frames.items[i], i};
            uint32_t *value = map_slot(&values, key_identity(keys->items[k], subject));
            if (*value == NONE)
                *value = (uint32_t)values.count;
            uint32_t *class = map_slot(&split, pair_key(classes.of_member[i], *value));
            if (*class == NONE)
                *class = vector_push(&classes.first_member, i);
            classes.of_member[i] = *class;
        }
    }
    return classes;
}

void classes_deinit(struct classes *classes)
{
    free(classes->of_member);
    vector_deinit(&classes->first_member);
}

struct grouping {
    const struct view *view;
    struct time_bins bins;
    struct classes frames, threads;
    uint32_t *cell_of_stack; /* its frame's class and its activity */
    struct map group_by_classes;
    struct groups groups;
};

/* A lane is one class of threads in one bin. */
static void add_time(struct grouping *work, uint32_t lane, uint32_t cell, uint64_t time)
{
    uint32_t thread_class = lane / work->bins.count;
    uint32_t frame_class = cell / ACTIVITY_COUNT;
    uint32_t *index = map_slot(&work->group_by_classes, pair_key(lane, frame_class));
    if (*index == NONE)
        *index = vector_push(
            &work->groups,
            {.subject = {work->view,
                         &work->view->frames.items[work->frames.first_member.items[frame_class]],
                         work->threads.first_member.items[thread_class]},
             .bin = lane % work->bins.count});
    work->groups.items[*index].time += time;
    work->groups.items[*index].by_activity[cell % ACTIVITY_COUNT] += time;
}

/* Numbers just the cells that have time, so that the sums stay in the processor's cache. */
static u32_vector number_used_cells(const struct grouping *work, uint32_t *column_of_node)
{
    const struct view *view = work->view;
    u32_vector cells = {};
    AUTO_FREE uint32_t *column_of_cell =
        allocate_indexes(work->frames.first_member.count * ACTIVITY_COUNT);
    for (size_t i = 0; i < view->profile->nodes.count; i++) {
        uint32_t stack = view->stack_of_node[i];
        if (stack == NONE || !view->self_times[stack])
            continue;
        uint32_t *column = &column_of_cell[work->cell_of_stack[stack]];
        if (*column == NONE)
            *column = vector_push(&cells, work->cell_of_stack[stack]);
        column_of_node[i] = *column;
    }
    return cells;
}

struct summing {
    struct grouping *grouping;
    const uint32_t *column_of_node, *cell_of_column;
    size_t width, size, shares;
    uint64_t *sums; /* `size` for each share; null if they would be too many */
};

static void sum_block(const struct summing *summing, struct sample_range range,
                      uint64_t *restrict sums)
{
    struct grouping *work = summing->grouping;
    const struct view *view = work->view;
    const struct profile *profile = view->profile;
    uint32_t bin_count = work->bins.count;
    double bins_per_unit = (double)profile->run.time_unit / (double)work->bins.width;
    double first_bin = (double)work->bins.start / (double)work->bins.width;
    /* A loop of its own lets the processor wait for many of these at once. */
    uint32_t columns[SAMPLES_PER_BLOCK];
    for (size_t i = range.first; i < range.end; i++)
        columns[i - range.first] = summing->column_of_node[profile->sample_nodes.items[i]];
    for (size_t i = range.first; i < range.end; i++) {
        uint32_t time = profile->sample_times.items[i], thread = profile->sample_threads.items[i];
        if (time < view->first_time || time > view->last_time || !view->thread_is_shown[thread])
            continue;
        uint32_t column = columns[i - range.first];
        uint64_t weight = view_sample_weight(view, i);
        if (column == NONE || !weight)
            continue;
        uint32_t lane = work->threads.of_member[thread] * bin_count;
        if (bin_count > 1)
            lane += (uint32_t)MIN(MAX(time * bins_per_unit - first_bin, 0), bin_count - 1);
        if (sums)
            sums[lane * summing->width + column] += weight;
        else
            add_time(work, lane, summing->cell_of_column[column], weight);
    }
}

static void sum_share(void *context, size_t share)
{
    const struct summing *summing = context;
    const struct view *view = summing->grouping->view;
    for (size_t block = share; block < view->totals.block_count; block += summing->shares)
        sum_block(summing, samples_of_block(view, block, view->first_time, view->last_time),
                  summing->sums ? summing->sums + share * summing->size : nullptr);
}

static void add_samples(struct grouping *work)
{
    AUTO_FREE uint32_t *column_of_node = allocate_indexes(work->view->profile->nodes.count);
    AUTO_VECTOR u32_vector cells = number_used_cells(work, column_of_node);
    size_t width = cells.count, size = width * work->threads.first_member.count * work->bins.count;
    size_t shares = size <= MOST_DENSE_CELLS ? view_sample_shares(work->view, size) : 1;
    AUTO_FREE uint64_t *sums =
        size <= MOST_DENSE_CELLS ? allocate(shares * size, sizeof *sums) : nullptr;
    parallel_for(shares, sum_share,
                 &(struct summing){work, column_of_node, cells.items, width, size, shares, sums});
    for (size_t i = 0; sums && i < size; i++) {
        for (size_t share = 1; share < shares; share++)
            sums[i] += sums[share * size + i];
        if (sums[i])
            add_time(work, (uint32_t)(i / width), cells.items[i % width], sums[i]);
    }
}

static void add_lanes(struct grouping *work)
{
    const struct view *view = work->view;
    AUTO_FREE uint32_t *lanes = allocate(view->profile->threads.count, sizeof *lanes);
    for (size_t i = 0; i < view->profile->threads.count; i++)
        lanes[i] = view->thread_is_shown[i] ? work->threads.of_member[i] : NONE;
    size_t count = work->threads.first_member.count;
    AUTO_FREE struct lane_cell *cells = sum_lanes_in_filter(view->grid, lanes, count);
    for (uint32_t lane = 0; lane < count; lane++)
        for (uint32_t activity = 0; activity < ACTIVITY_COUNT; activity++)
            if (cells[lane].by_activity[activity])
                add_time(work, lane, activity, cells[lane].by_activity[activity]);
}

static void add_stacks(struct grouping *work)
{
    size_t count = work->frames.first_member.count * ACTIVITY_COUNT;
    AUTO_FREE uint64_t *sums = allocate(count, sizeof *sums);
    for (size_t i = 0; i < work->view->stacks.count; i++)
        sums[work->cell_of_stack[i]] += work->view->self_times[i];
    for (uint32_t cell = 0; cell < count; cell++)
        if (sums[cell])
            add_time(work, 0, cell, sums[cell]);
}

static int by_most_time(const void *a, const void *b)
{
    const struct group *left = a, *right = b;
    return COMPARE(right->time, left->time) ?: COMPARE(left->subject.frame, right->subject.frame)
                                            ?: COMPARE(left->subject.thread, right->subject.thread);
}

struct groups group_samples_in_bins(const struct view *view, const struct key_list *keys,
                                    struct time_bins bins)
{
    AUTO_FREE uint32_t *cells = allocate_indexes(view->stacks.count);
    struct grouping work = {
        view, bins, classify(view, keys, false), classify(view, keys, true), cells, {}, {}};
    const uint8_t *activities = view->activities;
    for (size_t i = 0; i < view->stacks.count; i++)
        cells[i] =
            work.frames.of_member[view->stacks.items[i].frame] * ACTIVITY_COUNT + activities[i];

    if (view->grid && work.frames.first_member.count == 1 && bins.count == 1)
        add_lanes(&work);
    else if (work.threads.first_member.count > 1 || bins.count > 1)
        add_samples(&work);
    else
        add_stacks(&work);
    vector_sort(&work.groups, by_most_time);

    classes_deinit(&work.frames);
    classes_deinit(&work.threads);
    map_deinit(&work.group_by_classes);
    return work.groups;
}

struct groups group_samples(const struct view *view, const struct key_list *keys)
{
    return group_samples_in_bins(view, keys, (struct time_bins){0, UINT64_MAX, 1});
}
