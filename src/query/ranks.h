/* Time by rank, and how evenly the ranks share it. */
#pragma once

#include "query/view.h"

/* One rank's time in one class of stacks. */
struct rank_time {
    uint32_t rank, class;
    uint64_t time;
    uint64_t busiest; /* the most that one of its threads has */
    uint32_t threads; /* that have a notable part of it */
};

struct rank_times {
    struct rank_time *items; /* by rank and then class; none is empty */
    size_t count, capacity;
};

/* A stack's class is below `class_count`, or NONE to leave it out. */
struct rank_times sum_by_rank(const struct view *view, const uint32_t *class_of_stack,
                              uint32_t class_count);

/* Those with a thread that the filters let through, in order. */
u32_vector shown_ranks(const struct view *view);

/* One class over the shown ranks. A rank without it counts as zero. */
struct spread {
    uint64_t total, least, mean, most;
    uint32_t slowest_rank; /* NONE if there is no time */
    /* The elapsed time that even shares would save: threads work at once, so only the busiest
     * thread of each rank counts. */
    uint64_t gain;
};

/* One for each class. The caller frees them. */
struct spread *spread_over_ranks(const struct view *view, const struct rank_times *times,
                                 uint32_t class_count);

enum time_use {
    USE_WORK,
    USE_MPI_WAIT,
    USE_MPI_OTHER,
    USE_THREADING, /* spin and overhead outside MPI */
    USE_UNSAMPLED, /* it has no stack, so it may be any of those */
    USE_COUNT,
};

/* With enum time_use for classes. */
struct rank_times sum_uses_by_rank(const struct view *view);

/* The elapsed time that the rank would save if its threads had even shares. */
static inline uint64_t thread_imbalance(const struct rank_time *time)
{
    return time->threads ? subtract_or_zero(time->busiest, time->time / time->threads) : 0;
}
