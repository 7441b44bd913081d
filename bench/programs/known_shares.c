/* A fixed amount of work, in eight functions that take turns at random and time themselves. */
#include <stdio.h>
#include <stdlib.h>
#include <x86intrin.h>

#define FUNCTIONS(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7)

static unsigned long long ticks[8];

#define DEFINE(n)                                                                                  \
    static __attribute__((noipa)) void part##n(long turns)                                         \
    {                                                                                              \
        unsigned long long start = __rdtsc();                                                      \
        for (long value = n; turns--; value *= 3)                                                  \
            __asm__ volatile("" : "+r"(value));                                                    \
        ticks[n] += __rdtsc() - start;                                                             \
    }
FUNCTIONS(DEFINE)

int main(void)
{
#define NAME(n) part##n,
    static void (*const parts[])(long) = {FUNCTIONS(NAME)};
    unsigned short seed[3] = {(unsigned short)__rdtsc()};
    for (int turn = 0; turn < 16000; turn++)
        parts[turn % 8]((1 + turn % 8) * (1 + turn % 8) * (1000 + nrand48(seed) % 2000));
    for (int n = 0; n < 8; n++)
        printf("part%d %llu\n", n, ticks[n]);
    return 0;
}
