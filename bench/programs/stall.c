/*
 * stall BYTES: reads the processor's clock in a loop for a second, on a stack of which that many
 * bytes are in use, and prints the microseconds in each millisecond for which it was interrupted.
 * With "own" it stays on its own stack; with "timer" it also takes a CPU timer's signal there.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>
#include <x86intrin.h>

#define PAGE 4096
#define STACK_SIZE (64 * PAGE)
#define SHORTEST_GAP 1000
#define LONGEST_GAP 300000 /* longer ones are other tasks' turns */

static unsigned long long ticks_per_second, stalled, counted;

static void watch(void)
{
    for (unsigned long long last = __rdtsc(), now; counted < ticks_per_second; last = now) {
        now = __rdtsc();
        counted += now - last < LONGEST_GAP ? now - last : 0;
        stalled += now - last > SHORTEST_GAP && now - last < LONGEST_GAP ? now - last : 0;
    }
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
    unsigned long long start = __rdtsc();
    nanosleep(&(struct timespec){0, 20000000}, NULL);
    ticks_per_second = (__rdtsc() - start) * 50;

    if (strcmp(mode, "timer") == 0)
        start_timer();
    if (strcmp(mode, "timer") == 0 || strcmp(mode, "own") == 0)
        watch();
    else
        watch_on_stack(strtoul(mode, NULL, 10));
    printf("%f\n", 1000.0 * (double)stalled / (double)counted);
    return 0;
}
