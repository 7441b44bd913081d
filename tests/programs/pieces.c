/* Functions that gcc splits or clones, each burning 0.1 s in the piece. */
#include <stdio.h>

#include "spin.h"

static __attribute__((cold, noipa)) void complain(void)
{
    fflush(stderr);
}

KEEP void has_cold_part(int flag)
{
    if (flag) {
        complain();
        SPIN(0.1); /* cold line */
    }
    fflush(stdout);
}

static __attribute__((noinline)) void has_clone(double seconds, int turns)
{
    for (int i = 0; i < turns; i++)
        SPIN(seconds);
}

KEEP void has_region(void)
{
#pragma omp parallel num_threads(1)
    SPIN(0.1);
}

int main(int count, char **arguments)
{
    (void)arguments;
    has_cold_part(count);
    has_clone(0.1, count);
    has_region();
    return 0;
}
