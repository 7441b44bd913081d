/* Burns a known amount of the calling thread's CPU time, almost all of it in the caller itself. */
#pragma once

#include <time.h>

#define KEEP __attribute__((noinline, used))
#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Stops the call before it from becoming a jump. */
#define NOT_A_TAIL_CALL() __asm__ volatile("" ::: "memory")

static __attribute__((noinline, unused)) double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

#define SPIN(seconds)                                                                              \
    for (double end_ = thread_seconds() + (seconds); thread_seconds() < end_;)                     \
        for (int turn_ = 0; turn_ < 400000; turn_++)                                               \
    __asm__ volatile("")
