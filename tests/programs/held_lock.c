/* wanter() waits 0.1 s for a mutex that holder() keeps. A timer that runs a thread comes first. */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>

#include "spin.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t ready;

static void on_timer(union sigval unused)
{
    (void)unused;
    sem_post(&ready);
}

KEEP void *holder(void *unused)
{
    pthread_mutex_lock(&mutex);
    sem_post(&ready);
    SPIN(0.1);
    pthread_mutex_unlock(&mutex);
    return unused;
}

KEEP void wanter(void)
{
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
    NOT_A_TAIL_CALL();
}

int main(void)
{
    sem_init(&ready, 0, 0);
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = on_timer};
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0)
        return 1;
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000}, NULL);
    sem_wait(&ready);

    pthread_t thread;
    pthread_create(&thread, NULL, holder, NULL);
    sem_wait(&ready);
    wanter();
    return pthread_join(thread, NULL);
}
