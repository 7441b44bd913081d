/*
 * locks alone: prints the nanoseconds of an uncontended lock and unlock.
 * locks pair TURNS: two threads hand work to each other, and block each time.
 * locks crowd TURNS: four threads work apart, and then under one lock.
 * Those two print their seconds, and how often a thread blocked.
 */
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#define LOCKINGS 2000000
#define ROUNDS 15
#define HAND_OVERS 50000
#define CROWD 4

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static long turns, whose;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void work(long count)
{
    for (long turn = 0; turn < count; turn++)
        __asm__ volatile("");
}

static void *play(void *side)
{
    for (int i = 0; turns && i < HAND_OVERS / 2; i++) {
        pthread_mutex_lock(&lock);
        while (whose != (long)side)
            pthread_cond_wait(&changed, &lock);
        pthread_mutex_unlock(&lock);
        work(turns);
        pthread_mutex_lock(&lock);
        whose = !whose;
        pthread_mutex_unlock(&lock);
        pthread_cond_signal(&changed);
    }
    return NULL;
}

static void *jostle(void *unused)
{
    for (int i = 0; i < HAND_OVERS / 2; i++) {
        work(turns);
        pthread_mutex_lock(&lock);
        work(turns);
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

static double uncontended_nanoseconds(void)
{
    double least = 1;
    for (int round = 0; round < ROUNDS; round++) {
        double begin = now();
        for (int i = 0; i < LOCKINGS; i++) {
            pthread_mutex_lock(&lock);
            pthread_mutex_unlock(&lock);
        }
        least = now() - begin < least ? now() - begin : least;
    }
    return least * 1e9 / LOCKINGS;
}

int main(int count, char **arguments)
{
    turns = count > 2 ? strtol(arguments[2], NULL, 10) : 0;
    bool is_crowd = strcmp(arguments[1], "crowd") == 0;
    long thread_count = is_crowd ? CROWD : 2;
    double start = now();
    pthread_t threads[CROWD];
    for (long i = 0; i < thread_count; i++)
        pthread_create(&threads[i], NULL, is_crowd ? jostle : play, (void *)i);
    for (long i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%f %ld\n", turns ? now() - start : uncontended_nanoseconds(), usage.ru_nvcsw);
    return 0;
}
