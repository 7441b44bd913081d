/* threads COUNT SECONDS GROWTH: thread N burns SECONDS + N * GROWTH, and prints its id and clock.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "spin.h"

static pthread_barrier_t start;
static double seconds, growth;

static KEEP void *work(void *number)
{
    char name[16];
    snprintf(name, sizeof name, "worker-%ld", (long)number);
    pthread_setname_np(pthread_self(), name);
    pthread_barrier_wait(&start);
    SPIN(seconds + growth * (double)(long)number);
    dprintf(STDOUT_FILENO, "%d %f\n", gettid(), thread_seconds());
    return NULL;
}

int main(int count, char **arguments)
{
    if (count != 4)
        return 2;
    long threads = strtol(arguments[1], NULL, 10);
    seconds = strtod(arguments[2], NULL);
    growth = strtod(arguments[3], NULL);
    pthread_t *ids = calloc((size_t)threads, sizeof *ids);
    pthread_barrier_init(&start, NULL, (unsigned)threads);
    for (long i = 0; i < threads; i++)
        if (pthread_create(&ids[i], NULL, work, (void *)i) != 0)
            exit(1);
    for (long i = 0; i < threads; i++)
        pthread_join(ids[i], NULL);
    free(ids);
    return 0;
}
