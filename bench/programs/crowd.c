/* 2,000 threads that are all busy at once. */
#include <pthread.h>
#include <time.h>

#define THREADS 2000

static pthread_barrier_t start;

static void *work(void *unused)
{
    pthread_barrier_wait(&start);
    struct timespec used;
    do {
        for (volatile int i = 0; i < 200000; i++)
            continue;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    } while (used.tv_nsec < 10000000);
    return unused;
}

int main(void)
{
    static pthread_t threads[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, work, NULL) != 0)
            return 1;
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
