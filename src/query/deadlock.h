/* Threads that were waiting for each other when the run ended. */
#pragma once

#include "query/waits.h"

/* Each wait's holder is the thread of the next, and the last's of the first. */
struct wait_ring {
    const struct wait_row **items;
    size_t count, capacity;
};

/* The ring that had lasted longest; empty if there is none. */
struct wait_ring find_deadlock(const struct waits *waits);
/* How long all of its threads had been waiting. */
uint64_t deadlock_time(const struct wait_ring *ring);
