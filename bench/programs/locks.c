/*
 * locks alone: prints the nanoseconds of an uncontended lock and unlock.
 * locks pair TURNS: two threads hand work to each other, and block each time. It prints the
 * seconds.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define LOCKINGS 2000000
#define ROUNDS 15
#define HAND_OVERS 50000

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static long turns, whose;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void *play(void *side)
{
    for (int i = 0; turns && i < HAND_OVERS / 2; i++) {
        pthread_mutex_lock(&lock);
        while (whose != (side != NULL))
            pthread_cond_wait(&changed, &lock);
        pthread_mutex_unlock(&lock);
        for (long turn = 0; turn < turns; turn++)
            __asm__ volatile("");
        pthread_mutex_lock(&lock);
        whose = !whose;
        pthread_mutex_unlock(&lock);
        pthread_cond_signal(&changed);
    }
    return NULL;
}

int main(int count, char **arguments)
{
    turns = count > 2 ? strtol(arguments[2], NULL, 10) : 0;
    double start = now(), least = 1;
    pthread_t thread;
    pthread_create(&thread, NULL, play, &thread);
    play(NULL);
    pthread_join(thread, NULL);
    for (int round = 0; !turns && round < ROUNDS; round++) {
        double begin = now();
        for (int i = 0; i < LOCKINGS; i++) {
            pthread_mutex_lock(&lock);
            pthread_mutex_unlock(&lock);
        }
        least = now() - begin < least ? now() - begin : least;
    }
    printf("%f\n", turns ? now() - start : least * 1e9 / LOCKINGS);
    return 0;
}
