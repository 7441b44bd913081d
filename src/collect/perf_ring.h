/* The kernel's ring buffers, read as one stream in order of time. */
#pragma once

#include <linux/perf_event.h>

#include "base/buffer.h"

enum ring_kind {
    RING_SAMPLES,
    RING_TASKS,  /* forks, execs, exits, names and mappings */
    RING_CLOCKS, /* ended threads' CPU time */
    RING_SWITCHES,
    RING_EVENTS, /* the samples of all events but the timer */
    RING_KIND_COUNT,
};

struct perf_ring {
    enum ring_kind kind;
    int cpu, descriptor;
    struct perf_event_mmap_page *control; /* null until mapped */
    const uint8_t *data;
    size_t size; /* a power of two */
};

struct ring_position {
    uint64_t tail, due, head;
    uint64_t next_time;
};

/* Leaves errno set on failure. */
bool perf_ring_map(struct perf_ring *ring, size_t size);
void perf_ring_close(struct perf_ring *ring);

typedef void perf_record_handler(void *context, enum ring_kind kind, uint64_t time,
                                 struct bytes record);

/*
 * Hands over all the records that the rings hold now, and gives the position reached in each.
 * If another thread releases records meanwhile, this may hand over garbage.
 * Where there is an `is_refused`, the handler may set it to leave that record and the rest.
 */
void perf_rings_read(const struct perf_ring *rings, size_t count, struct ring_position *positions,
                     perf_record_handler *handle, void *context, const bool *is_refused);
/* Lets the kernel write over what was read. */
void perf_rings_release(const struct perf_ring *rings, size_t count,
                        const struct ring_position *positions);
