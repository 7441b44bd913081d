/*
 * Extra threads that take turns to empty the rings.
 *
 * The scheduler shares a CPU by thread. Beside thousands of busy ones, a single reader gets too
 * small a share and waits too long for it, and an ordinary user cannot raise its priority. Many
 * readers, each with little to do, are always owed time and so run as soon as they wake.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/clock.h"

#define MOST_READERS 96
/* The longer a reader works, the longer it waits if it loses the CPU, and the pipeline with it. */
#define CROWDED_TURN (150 * MICROSECOND)

struct reader {
    struct reader_pool *pool;
    pthread_t thread;
};

struct reader_pool {
    void (*drain)(void *context);
    void *context;
    uint64_t turn;        /* the time from one reader to the next */
    pthread_mutex_t lock; /* for adding readers */
    struct reader readers[MOST_READERS];
    atomic_size_t count;
    atomic_int stopping;
};

/* Asks the scheduler to run the calling thread soon after it wakes, for short spells. */
void reader_ask_for_short_slices(void);

/* Adds readers to suit that many threads on that many CPUs. */
void reader_pool_fit(struct reader_pool *pool, size_t threads, size_t cpus);
void reader_pool_stop(struct reader_pool *pool);
