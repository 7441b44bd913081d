/*
 * stall BYTES: reads the processor's clock in a loop for a second, on a stack of which that many
 * bytes are in use, and prints the microseconds in each millisecond for which it was interrupted.
 */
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

int main(int count, char **arguments)
{
    size_t used = count > 1 ? strtoul(arguments[1], NULL, 10) : 0;
    unsigned long long start = __rdtsc();
    nanosleep(&(struct timespec){0, 20000000}, NULL);
    ticks_per_second = (__rdtsc() - start) * 50;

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
    printf("%f\n", 1000.0 * (double)stalled / (double)counted);
    return 0;
}
