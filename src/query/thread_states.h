/* What each thread did with its life. */
#pragma once

#include "query/waits.h"

enum thread_state {
    STATE_RUNNING,
    STATE_SPINNING,
    STATE_PREEMPTED,
    STATE_LOCK,
    STATE_CONDITION, /* or a semaphore, or a bare futex */
    STATE_BARRIER,
    STATE_JOIN,
    STATE_IO,
    STATE_SLEEP,
    STATE_OTHER, /* blocked, for a reason that was not seen */
    STATE_PAUSED,
    STATE_COUNT,
};

struct thread_life {
    uint32_t thread; /* its last record */
    uint64_t lifetime, times[STATE_COUNT];
};

struct thread_lives {
    struct thread_life *items; /* in order of their first records */
    size_t count, capacity;
};

/* One for each of the kernel's threads that the view shows. Filters on code do not apply. */
struct thread_lives find_thread_lives(const struct waits *waits);
