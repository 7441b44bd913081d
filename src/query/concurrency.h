/* How many threads were doing useful work at each moment. Spinning and overhead count as idle. */
#pragma once

#include "query/groups.h"

/* VTune's classes. */
enum utilization {
    UTILIZATION_IDLE,
    UTILIZATION_POOR,
    UTILIZATION_OK,
    UTILIZATION_IDEAL,
    UTILIZATION_OVER,
    UTILIZATION_COUNT,
};

struct concurrency {
    const struct view *view;
    uint32_t cpus;
    uint64_t begin, bin_width;
    VECTOR(float) busy; /* by bin */
    u64_vector elapsed_by_level;
    uint64_t elapsed_time, effective_time;
};

/* Filters on threads and on time apply. */
void concurrency_init(struct concurrency *concurrency, const struct view *view);
void concurrency_deinit(struct concurrency *concurrency);

enum utilization utilization_of(const struct concurrency *concurrency, size_t level);
const char *utilization_name(enum utilization utilization);

struct idle_group {
    struct subject subject;
    uint64_t time, by_utilization[UTILIZATION_COUNT];
    uint64_t serial_time; /* while no other thread was busy */
    uint64_t idle_time;   /* its share of the time of the CPUs that were idle beside it */
};

struct idle_groups {
    struct idle_group *items; /* most idle time first */
    size_t count, capacity;
};

/* The effective time of the code, by how busy the other CPUs were as it ran. */
struct idle_groups group_by_idleness(const struct concurrency *concurrency,
                                     const struct key_list *keys);
