/* Cancels a waiting thread and a busy one, both on the smallest stack, then burns 0.2 s. */
#include <limits.h>
#include <pthread.h>
#include <unistd.h>

#include "spin.h"

static void *endless(void *is_busy)
{
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    for (;;)
        if (!is_busy)
            pause();
    return NULL;
}

KEEP void afterwards(void)
{
    SPIN(0.2);
}

int main(void)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
    for (long is_busy = 0; is_busy < 2; is_busy++) {
        pthread_t thread;
        void *outcome = NULL;
        if (pthread_create(&thread, &small, endless, (void *)is_busy) != 0)
            return 1;
        usleep(50000);
        pthread_cancel(thread);
        pthread_join(thread, &outcome);
        if (outcome != PTHREAD_CANCELED)
            return 1;
    }
    afterwards();
    return 0;
}
