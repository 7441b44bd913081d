/*
 * deep DEPTH BYTES: works for a second beneath that many frames of that size, and prints the share
 * of that second for which it was kept from working.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define SHORTEST_GAP 1e-6

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static __attribute__((noinline)) double descend(long depth, long size)
{
    char frame[size];
    double stalled = 0;
    if (depth > 1)
        stalled = descend(depth - 1, size);
    for (double last = now(), end = last + 1, time; depth == 1 && last < end; last = time) {
        time = now();
        stalled += time - last > SHORTEST_GAP ? time - last : 0;
    }
    __asm__ volatile("" ::"r"(frame) : "memory");
    return stalled;
}

int main(int count, char **arguments)
{
    if (count == 3)
        printf("%f\n", descend(strtol(arguments[1], NULL, 10), strtol(arguments[2], NULL, 10)));
    return count != 3;
}
