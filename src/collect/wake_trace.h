/*
 * Stacks and wakers for the waits that the agent cannot see, from the scheduler's tracepoints. They
 * need privileges, and are dear: a flood of switches turns them off for a while.
 */
#pragma once

#include "collect/perf_ring.h"
#include "collect/pipeline.h"

/* Zeroed, it does nothing. */
struct wake_trace {
    VECTOR(struct perf_ring) rings;
    struct perf_event_attr layout;
    size_t flags_offset, woken_offset; /* in the record of a waking */
    struct pipeline *pipeline;
    uint64_t affordable_from;
    bool is_off;
};

/* For the program that is started next. Where that is not permitted, it stays empty. */
void wake_trace_init(struct wake_trace *trace);
void wake_trace_deinit(struct wake_trace *trace);
/* Follows the delivery of the tasks and mappings so far. */
void wake_trace_deliver(struct wake_trace *trace, struct pipeline *pipeline);
