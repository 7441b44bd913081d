#include "query/ranks.h"

#include "base/parallel.h"
#include "base/sort.h"
#include "query/mpi.h"
#include "query/runtime.h"

#define MOST_DENSE_SUMS (16 * MIB)
/* A helper thread that woke a few times is not one of the workers. */
#define NOTABLE_PARTS_OF_BUSIEST 100

struct task_time {
    uint64_t rank_and_class, time;
};

struct summing {
    const struct view *view;
    const uint32_t *class_of_stack;
    size_t class_count, size, shares;
    uint64_t *sums; /* for each share, by task and class; null if they would be too many */
    struct map index_by_place;
    VECTOR(struct task_time) times;
};

static uint32_t rank_of(const struct profile *profile, size_t thread)
{
    return profile->processes.items[profile->threads.items[thread].process].rank;
}

static void add_time(struct summing *work, size_t place, uint64_t time)
{
    uint32_t rank = rank_of(work->view->profile, place / work->class_count);
    if (rank == NONE)
        return;
    uint32_t *index = map_slot(&work->index_by_place, place);
    if (*index == NONE)
        *index =
            vector_push(&work->times, {pair_key(rank, (uint32_t)(place % work->class_count)), 0});
    work->times.items[*index].time += time;
}

static void sum_share(void *context, size_t share)
{
    const struct summing work = *(const struct summing *)context;
    const struct view view = *work.view;
    const struct profile *profile = view.profile;
    size_t count = profile->sample_nodes.count, end = count * (share + 1) / work.shares;
    for (size_t i = count * share / work.shares; i < end; i++) {
        uint32_t stack = view_sample_stack(&view, i), weight = view_sample_weight(&view, i);
        if (stack == NONE || work.class_of_stack[stack] == NONE || !weight)
            continue;
        size_t task = profile->threads.items[profile->sample_threads.items[i]].task;
        size_t place = task * work.class_count + work.class_of_stack[stack];
        if (work.sums)
            work.sums[share * work.size + place] += weight;
        else
            add_time(context, place, weight);
    }
}

static void sum_by_task(struct summing *work)
{
    bool is_dense = work->size <= MOST_DENSE_SUMS;
    work->shares = is_dense ? view_sample_shares(work->view, work->size) : 1;
    AUTO_FREE uint64_t *sums = work->sums =
        is_dense ? allocate(work->shares * work->size + 1, sizeof *sums) : nullptr;
    parallel_for(work->shares, sum_share, work);
    for (size_t i = 0; sums && i < work->shares * work->size; i++)
        if (sums[i])
            add_time(work, i % work->size, sums[i]);
    map_deinit(&work->index_by_place);
    vector_sort_by_leading_key(&work->times);
}

struct rank_times sum_by_rank(const struct view *view, const uint32_t *class_of_stack,
                              uint32_t class_count)
{
    struct summing work = {view, class_of_stack, class_count,
                           .size = view->profile->threads.count * class_count};
    sum_by_task(&work);
    struct rank_times times = {};
    const struct task_time *tasks = work.times.items;
    for (size_t first = 0, end = 0; first < work.times.count; first = end) {
        uint64_t key = tasks[first].rank_and_class;
        struct rank_time sum = {.rank = (uint32_t)(key >> 32), .class = (uint32_t)key};
        for (; end < work.times.count && tasks[end].rank_and_class == key; end++) {
            sum.time += tasks[end].time;
            sum.busiest = MAX(sum.busiest, tasks[end].time);
        }
        for (size_t i = first; i < end; i++)
            sum.threads += tasks[i].time >= sum.busiest / NOTABLE_PARTS_OF_BUSIEST;
        vector_push(&times, sum);
    }
    vector_deinit(&work.times);
    return times;
}

u32_vector shown_ranks(const struct view *view)
{
    const struct profile *profile = view->profile;
    AUTO_FREE bool *is_shown = allocate(profile->run.job.rank_count + 1, sizeof *is_shown);
    for (size_t i = 0; i < profile->threads.count; i++)
        if (view->thread_is_shown[i] && rank_of(profile, i) != NONE)
            is_shown[rank_of(profile, i)] = true;
    u32_vector ranks = {};
    for (uint32_t rank = 0; rank < profile->run.job.rank_count; rank++)
        if (is_shown[rank])
            vector_push(&ranks, rank);
    return ranks;
}

struct spread *spread_over_ranks(const struct view *view, const struct rank_times *times,
                                 uint32_t class_count)
{
    AUTO_VECTOR u32_vector ranks = shown_ranks(view);
    struct spread *spreads = allocate(class_count + 1, sizeof *spreads);
    AUTO_FREE struct {
        uint64_t ranks, total, most;
    } *busiest = allocate(class_count + 1, sizeof *busiest);
    vector_for (each, times) {
        struct spread *spread = &spreads[each->class];
        spread->least = spread->total ? MIN(spread->least, each->time) : each->time;
        spread->total += each->time;
        if (each->time > spread->most) {
            spread->most = each->time;
            spread->slowest_rank = each->rank;
        }
        busiest[each->class].ranks++;
        busiest[each->class].total += each->busiest;
        busiest[each->class].most = MAX(busiest[each->class].most, each->busiest);
    }
    size_t count = MAX(ranks.count, 1);
    for (uint32_t i = 0; i < class_count; i++) {
        spreads[i].least = busiest[i].ranks < count ? 0 : spreads[i].least;
        spreads[i].mean = spreads[i].total / count;
        spreads[i].slowest_rank = spreads[i].total ? spreads[i].slowest_rank : NONE;
        spreads[i].gain = subtract_or_zero(busiest[i].most, busiest[i].total / count);
    }
    return spreads;
}

struct rank_times sum_uses_by_rank(const struct view *view)
{
    const uint8_t *activities = view->activities;
    AUTO_FREE uint32_t *entries = find_mpi_entries(view);
    AUTO_FREE uint32_t *uses = allocate_indexes(view->stacks.count);
    for (uint32_t i = 0; i < view->stacks.count; i++) {
        if (entries && entries[i] != NONE)
            uses[i] = activities[i] == ACTIVITY_SPIN ? USE_MPI_WAIT : USE_MPI_OTHER;
        else if (view_function_of(view, view_leaf(view, i))->kind >= FUNCTION_KERNEL)
            uses[i] = USE_UNSAMPLED;
        else
            uses[i] = activities[i] == ACTIVITY_EFFECTIVE ? USE_WORK : USE_THREADING;
    }
    return sum_by_rank(view, uses, USE_COUNT);
}
