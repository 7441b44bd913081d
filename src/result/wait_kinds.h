/* Why a thread waits, and how that ended. The numbers are stored. */
#pragma once

enum wait_kind {
    WAIT_NONE,
    WAIT_MUTEX,
    WAIT_RWLOCK,
    WAIT_SPINLOCK,
    WAIT_OPENMP_LOCK,
    WAIT_BARRIER,
    WAIT_OPENMP_BARRIER,
    WAIT_CONDITION,
    WAIT_SEMAPHORE,
    WAIT_FUTEX,
    WAIT_JOIN,
    WAIT_IO,
    WAIT_SLEEP,
    WAIT_OPENMP_IDLE,
    WAIT_OTHER,
    WAIT_KIND_COUNT,
};

enum wait_outcome {
    WAIT_ENDED,
    WAIT_TIMED_OUT, /* or interrupted: nobody woke it */
    WAIT_UNFINISHED,
};

static inline bool is_lock(unsigned long kind)
{
    return kind >= WAIT_MUTEX && kind <= WAIT_OPENMP_LOCK;
}

static inline bool has_waker(unsigned long kind)
{
    return kind != WAIT_IO && kind != WAIT_SLEEP;
}
