#include "collect/reader_pool.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

#define THREADS_PER_CPU_PER_READER 16
#define FEWEST_READERS 4
#define READER_STACK_SIZE MIB
/* The kernel's least. As a round of all threads ends, those yet to run have deadlines ever nearer,
   and go before a reader for that part of the round which its slice is of theirs. */
#define SLICE (100 * MICROSECOND)

void reader_ask_for_short_slices(void)
{
    /* struct sched_attr, which the C library may lack. Before Linux 6.12 the slice is ignored. */
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes;
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) == 0 &&
        attributes.policy == SCHED_OTHER) {
        attributes.runtime = SLICE;
        syscall(SYS_sched_setattr, 0, &attributes, 0);
    }
}

static void *take_turns(void *argument)
{
    struct reader *reader = argument;
    struct reader_pool *pool = reader->pool;
    uint64_t place = (uint64_t)(reader - pool->readers);
    reader_ask_for_short_slices();
    while (!pool->stopping) {
        pool->drain(pool->context);
        uint64_t round = MAX(pool->count, place + 1) * pool->turn, offset = place * pool->turn;
        struct timespec next = to_timespec(((clock_now() - offset) / round + 1) * round + offset);
        syscall(SYS_futex, &pool->stopping, FUTEX_WAIT_BITSET_PRIVATE, 0, &next, nullptr,
                FUTEX_BITSET_MATCH_ANY);
    }
    return nullptr;
}

void reader_pool_fit(struct reader_pool *pool, size_t threads, size_t cpus)
{
    size_t crowds = threads / cpus / THREADS_PER_CPU_PER_READER;
    size_t wanted = crowds ? MIN(MAX(crowds, FEWEST_READERS), MOST_READERS) : 0;
    if (pool->count >= wanted || pthread_mutex_trylock(&pool->lock) != 0)
        return;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, READER_STACK_SIZE);
    while (pool->count < wanted && !pool->stopping) {
        struct reader *reader = &pool->readers[pool->count];
        reader->pool = pool;
        if (pthread_create(&reader->thread, &attributes, take_turns, reader) != 0)
            break;
        pool->count++;
    }
    pthread_attr_destroy(&attributes);
    pthread_mutex_unlock(&pool->lock);
}

void reader_pool_stop(struct reader_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_mutex_unlock(&pool->lock);
    syscall(SYS_futex, &pool->stopping, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr, nullptr, 0);
    for (size_t i = 0; i < pool->count; i++)
        pthread_join(pool->readers[i].thread, nullptr);
    pool->count = 0;
}
