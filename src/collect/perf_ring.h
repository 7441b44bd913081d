/* The kernel's ring buffers, read as one stream in order of time. */
#pragma once

#include <linux/perf_event.h>

#include "base/buffer.h"

enum ring_kind {
    RING_SAMPLES,
    RING_TASKS,  /* forks, execs, exits, names and mappings */
    RING_CLOCKS, /* ended threads' CPU time */
    RING_KIND_COUNT,
};

struct perf_ring {
    enum ring_kind kind;
    int descriptor;
    struct perf_event_mmap_page *control; /* NULL until mapped */
    const uint8_t *data;
    size_t size; /* a power of two */

    /* While draining. */
    uint64_t tail, due, head;
    uint64_t next_time;
};

/* Leaves errno set on failure. */
bool perf_ring_map(struct perf_ring *ring, size_t size);
void perf_ring_close(struct perf_ring *ring);

typedef void perf_record_handler(void *context, enum ring_kind kind, uint64_t time,
                                 struct bytes record);

/* Hands over all the records that the rings hold now. */
void perf_rings_drain(struct perf_ring *rings, size_t count, perf_record_handler *handle,
                      void *context);
