/*
 * ever_new stacks|processes|threads SECONDS: burns that long under early(), then as long under
 * late(), in stacks that never repeat. It prints the CPU seconds of each.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

static void descend(unsigned long path);

KEEP void left(unsigned long path)
{
    descend(path);
    NOT_A_TAIL_CALL();
}

KEEP void right(unsigned long path)
{
    descend(path);
    __asm__ volatile("nop");
}

static void descend(unsigned long path)
{
    if (path > 1)
        (path & 1 ? left : right)(path >> 1);
    else
        for (int turn = 0; turn < 500000; turn++)
            __asm__ volatile("");
}

static unsigned long next_path;

KEEP void *early(void *unused)
{
    descend(next_path);
    NOT_A_TAIL_CALL();
    return unused;
}

KEEP void *late(void *unused)
{
    descend(~next_path);
    NOT_A_TAIL_CALL();
    return unused;
}

static double seconds_of(int who)
{
    struct rusage usage;
    getrusage(who, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

static void burn(char mode, void *(*work)(void *), double seconds)
{
    double start = seconds_of(RUSAGE_SELF) + seconds_of(RUSAGE_CHILDREN), spent = 0;
    long count = 0;
    for (; spent < seconds; count++) {
        pthread_t thread;
        next_path = next_path * 6364136223846793005 + 1442695040888963407;
        if (mode == 's') {
            work(NULL);
        } else if (mode == 't') {
            pthread_create(&thread, NULL, work, NULL);
            pthread_join(thread, NULL);
        } else if (fork() == 0) {
            _exit(work(NULL) != NULL);
        } else {
            wait(NULL);
        }
        spent = seconds_of(RUSAGE_SELF) + seconds_of(RUSAGE_CHILDREN) - start;
    }
    dprintf(STDOUT_FILENO, "%f %ld\n", spent, count);
}

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    burn(*arguments[1], early, strtod(arguments[2], NULL));
    burn(*arguments[1], late, strtod(arguments[2], NULL));
    return 0;
}
