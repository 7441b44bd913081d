/*
 * The perf events that watch a program. They are opened on the calling thread, switched off;
 * the next process that it starts inherits them, and its exec switches its copies on.
 */
#pragma once

#include "base/error.h"
#include "collect/perf_ring.h"

struct perf_events {
    VECTOR(struct perf_ring) rings;
    int anchor; /* see perf_events_init */
    size_t cpu_count;
    uint64_t interval;
    bool kernel_sampled, has_build_ids, counts_losses;
    size_t ring_sizes[RING_KIND_COUNT];
    uint32_t stack_copy_size;
};

MUST_CHECK struct error *perf_events_init(struct perf_events *events, uint64_t interval);
void perf_events_deinit(struct perf_events *events);

/* Stops sampling in every process. */
void perf_events_stop(const struct perf_events *events);
/* The CPU time of all the program's threads so far, ended ones included. */
uint64_t perf_events_cpu_time(const struct perf_events *events);
/* A ring reports its losses only with its next sample, and there may be none. 0 on old kernels. */
uint64_t perf_events_lost_samples(const struct perf_events *events);
/* How long a busy CPU takes to fill its ring of samples. */
uint64_t perf_events_fill_time(const struct perf_events *events);
