/* OpenMP regions for two threads. Each prints "NAME ELAPSED WAITED" as it measures them itself. */
#include <omp.h>
#include <stdio.h>

#include "spin.h"

static double finished[2], locked_out;

ALWAYS_INLINE void busy(double seconds)
{
    for (double end = omp_get_wtime() + seconds; omp_get_wtime() < end;)
        for (int turn = 0; turn < 20000; turn++)
            __asm__ volatile("");
}

KEEP void work(double seconds)
{
    busy(seconds);
}

/* With nothing to pass on, it may jump to the runtime. */
KEEP void uneven(void)
{
#pragma omp parallel num_threads(2)
    {
        work(omp_get_thread_num() ? 0.03 : 0.01);
        finished[omp_get_thread_num()] = omp_get_wtime();
    }
}

KEEP void guarded(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j)
{
#pragma omp parallel num_threads(2)
    {
        double begin = omp_get_wtime();
#pragma omp critical(ledger)
        {
            locked_out += omp_get_wtime() - begin;
            work(0.001 * (a + b + c + d + e + f + g + h + i + j));
        }
    }
    NOT_A_TAIL_CALL();
}

KEEP void in_tasks(double seconds)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 0; i < 40; i++) {
#pragma omp task
        work(seconds);
    }
    NOT_A_TAIL_CALL();
}

KEEP void prepare(void)
{
    busy(0.1);
}

int main(void)
{
    prepare();
    double begin = omp_get_wtime(), waited = 0;
    for (int i = 0; i < 10; i++) {
        uneven();
        waited += 2 * omp_get_wtime() - finished[0] - finished[1];
    }
    printf("uneven %f %f\n", omp_get_wtime() - begin, waited);
    begin = omp_get_wtime();
    guarded(1, 2, 3, 4, 5, 6, 7, 8, 9, 10);
    printf("guarded %f %f\n", omp_get_wtime() - begin, locked_out);
    in_tasks(0.005);
    return 0;
}
