/*
 * Moves the kernel's records into the pipeline.
 *
 * Alone, a reader decodes them in place. Among a crowd of busy threads, a reader that loses the CPU
 * may not get it back for a second. So emptying the rings is then apart from unwinding, and holds
 * no lock: a reader copies the records, and keeps the copy only if no other was quicker.
 */
#pragma once

#include <stdatomic.h>

#include "collect/perf_records.h"
#include "collect/record_queue.h"

struct perf_source {
    struct perf_events events;
    struct perf_decoder decoder;
    struct record_queue queue;
    atomic_size_t copies_made;
    struct slab *taken; /* by the holder of the pipeline */
};

/* Empties the rings into the queue, unless it is full. Any number of threads may call it. */
void perf_source_set_aside(struct perf_source *source);
/* For the thread that holds the pipeline. It stops soon after `deadline`. */
void perf_source_deliver_queued(struct perf_source *source, uint64_t deadline);
/* Delivers the queue and then the rings, when there is no other reader. */
void perf_source_deliver_all(struct perf_source *source);
