/*
 * stall BYTES: reads the clock in a loop for a second, on a stack of which that many bytes are in
 * use, and prints the microseconds in each millisecond for which it was interrupted.
 * With "own" it stays on its own stack; with "timer" it also takes a CPU timer's signal there.
 *
 * On a shared host, other guests interrupt far more than a sampler does. But a sampler comes at the
 * same point of every scheduler's tick, so each millisecond of the tick counts with its quiet
 * turns.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>

#define PAGE 4096
#define STACK_SIZE (64 * PAGE)
#define MILLISECOND 1000000L
#define WINDOWS 1000
#define SHORTEST_GAP 400
#define QUIET_PART 8

static long stalls[WINDOWS];

static long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

static void watch(void)
{
    /* Ticks come at whole milliseconds, which are then in the middle of a window. */
    long last = now(), start = (last / MILLISECOND + 1) * MILLISECOND + MILLISECOND / 2;
    for (long time, window = 0; last < start + WINDOWS * MILLISECOND; last = time) {
        time = now();
        if (last < start || time - last < SHORTEST_GAP)
            continue;
        window = (last - start) / MILLISECOND;
        stalls[window] += time - last;
        while (++window < WINDOWS && start + (window + 1) * MILLISECOND < time)
            stalls[window] = MILLISECOND;
    }
}

static int by_value(const void *a, const void *b)
{
    return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

static double quiet_stall(void)
{
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    long phases = (tick.tv_nsec + MILLISECOND / 2) / MILLISECOND, sum = 0;
    for (long phase = 0; phase < phases; phase++) {
        long turns[WINDOWS], count = 0;
        for (long window = phase; window < WINDOWS; window += phases)
            turns[count++] = stalls[window];
        qsort(turns, (size_t)count, sizeof *turns, by_value);
        sum += turns[count / QUIET_PART];
    }
    return (double)sum / (double)phases / 1000;
}

static void watch_on_stack(size_t used)
{
    char *stack =
        mmap(NULL, STACK_SIZE + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(stack, 1, STACK_SIZE);
    mprotect(stack + STACK_SIZE, PAGE, PROT_NONE);
    static ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE - used};
    inner.uc_link = &outer;
    makecontext(&inner, watch, 0);
    swapcontext(&outer, &inner);
}

static void ignore(int number)
{
    (void)number;
}

static void start_timer(void)
{
    timer_t timer;
    signal(SIGALRM, ignore);
    timer_create(CLOCK_THREAD_CPUTIME_ID, NULL, &timer);
    timer_settime(timer, 0, &(struct itimerspec){{0, 1000000}, {0, 1000000}}, NULL);
}

int main(int count, char **arguments)
{
    const char *mode = count > 1 ? arguments[1] : "0";
    if (strcmp(mode, "timer") == 0)
        start_timer();
    if (strcmp(mode, "timer") == 0 || strcmp(mode, "own") == 0)
        watch();
    else
        watch_on_stack(strtoul(mode, NULL, 10));
    printf("%f\n", quiet_stall());
    return 0;
}
