/* Stacks that are hard to unwind. The argument names the function to run. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "spin.h"

#define USE(memory) __asm__ volatile("" ::"r"(memory) : "memory")
#define FOR_A_WHILE for (double end = thread_seconds() + 0.2; thread_seconds() < end;)

KEEP void leaf(void)
{
    SPIN(0.2);
}

KEEP void big_frame(void)
{
    char array[100000];
    memset(array, 1, sizeof array);
    leaf();
    USE(array);
}

KEEP void untouched_inner(void)
{
    char array[20000];
    leaf();
    USE(array);
}

KEEP void untouched(void)
{
    char array[20000];
    untouched_inner();
    USE(array);
}

KEEP void descend(int depth)
{
    char frame[16];
    if (depth)
        descend(depth - 1);
    else
        leaf();
    USE(frame);
}

KEEP void shallow(void)
{
    descend(100);
    NOT_A_TAIL_CALL();
}

KEEP void deep(void)
{
    descend(5000);
    NOT_A_TAIL_CALL();
}

KEEP void realigned_inner(int size)
{
    _Alignas(256) char aligned[300];
    char sized[size];
    USE(aligned);
    USE(sized);
    leaf();
    USE(sized);
}

KEEP void realigned(void)
{
    realigned_inner(getpid() % 100 + 1);
    NOT_A_TAIL_CALL();
}

KEEP void handler(int number)
{
    leaf();
    USE(&number);
}

KEEP void signalled(void)
{
    signal(SIGUSR1, handler);
    raise(SIGUSR1);
    NOT_A_TAIL_CALL();
}

KEEP void signalled_elsewhere(void)
{
    static char stack[32768];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
}

KEEP void reads_clock(void)
{
    struct timespec now;
    FOR_A_WHILE
    {
        for (int i = 0; i < 20000; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
    }
}

KEEP void vforks(void)
{
    FOR_A_WHILE
    {
        pid_t child = vfork();
        if (child == 0)
            _exit(0);
        waitpid(child, NULL, 0);
    }
}

KEEP void coroutine_body(void)
{
    leaf();
    NOT_A_TAIL_CALL();
}

KEEP void coroutine(void)
{
    static char stack[32768];
    static ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    inner.uc_link = &outer;
    makecontext(&inner, coroutine_body, 0);
    swapcontext(&outer, &inner);
}

int main(int count, char **arguments)
{
#define CASE(name)                                                                                 \
    if (count > 1 && strcmp(arguments[1], #name) == 0)                                             \
    name()
    CASE(big_frame);
    CASE(untouched);
    CASE(shallow);
    CASE(deep);
    CASE(realigned);
    CASE(signalled);
    CASE(signalled_elsewhere);
    CASE(reads_clock);
    CASE(vforks);
    CASE(coroutine);
    return 0;
}
