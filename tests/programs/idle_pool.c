/* idle_pool IDLE BUSY: beside idle threads, each busy one burns a second under 600 frames. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "spin.h"

static void *idle(void *unused)
{
    pause();
    return unused;
}

static KEEP void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    else
        SPIN(1);
    NOT_A_TAIL_CALL();
}

static KEEP void *busy(void *unused)
{
    descend(600);
    NOT_A_TAIL_CALL();
    return unused;
}

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    pthread_t thread;
    for (long i = strtol(arguments[1], NULL, 10); i--;)
        pthread_create(&thread, NULL, idle, NULL);
    long busy_count = strtol(arguments[2], NULL, 10);
    pthread_t threads[busy_count];
    for (long i = 0; i < busy_count; i++)
        pthread_create(&threads[i], NULL, busy, NULL);
    for (long i = 0; i < busy_count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
