#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

/* Loops nest, and a cluster's login node is shared: a few threads give most of the gain. */
#define MOST_THREADS 8

struct loop {
    atomic_size_t next;
    size_t count;
    void (*work)(void *context, size_t index);
    void *context;
};

size_t usable_cpu_count(void)
{
    cpu_set_t allowed;
    bool fits = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    return fits ? (size_t)CPU_COUNT(&allowed) : CPU_SETSIZE;
}

size_t parallel_width(void)
{
    size_t cpus = usable_cpu_count();
    return MIN(cpus, MOST_THREADS);
}

static void *run_loop(void *argument)
{
    struct loop *loop = argument;
    for (size_t index; (index = loop->next++) < loop->count;)
        loop->work(loop->context, index);
    return nullptr;
}

void parallel_for(size_t count, void (*work)(void *context, size_t index), void *context)
{
    struct loop loop = {.count = count, .work = work, .context = context};
    pthread_t helpers[MOST_THREADS];
    size_t width = parallel_width(), started = 0;
    while (started + 1 < MIN(count, width) &&
           pthread_create(&helpers[started], nullptr, run_loop, &loop) == 0)
        started++;
    run_loop(&loop);
    while (started)
        pthread_join(helpers[--started], nullptr);
}
