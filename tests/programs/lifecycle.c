/* Burns 0.15 s in before(), then does what the argument says. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

static volatile sig_atomic_t signals_seen;

KEEP void before(void)
{
    SPIN(0.15);
}

KEEP void after(void)
{
    SPIN(0.1);
}

KEEP void between_threads(void)
{
    SPIN(0.0003);
}

static void *do_nothing(void *unused)
{
    return unused;
}

static void *replace_self(void *arguments)
{
    execv(*(char **)arguments, arguments);
    return NULL;
}

static void count_signal(int number)
{
    (void)number;
    signals_seen++;
}

static void announce(void)
{
    printf("%d\n", getpid());
    fflush(stdout);
}

int main(int count, char **arguments)
{
    const char *mode = count > 1 ? arguments[1] : "";
    before();
    if (strcmp(mode, "fork") == 0) {
        if (fork() == 0)
            after();
        wait(NULL);
    } else if (strcmp(mode, "spawn") == 0) {
        for (double end = thread_seconds() + 0.4; thread_seconds() < end;) {
            between_threads();
            pthread_t thread;
            pthread_create(&thread, NULL, do_nothing, NULL);
            pthread_join(thread, NULL);
        }
    } else if (strcmp(mode, "exec") == 0) {
        replace_self(arguments + 2);
    } else if (strcmp(mode, "exec-in-thread") == 0) {
        pthread_t thread;
        pthread_create(&thread, NULL, replace_self, arguments + 2);
        pause();
    } else if (strcmp(mode, "count-signals") == 0) {
        signal(SIGINT, count_signal);
        signal(SIGTERM, count_signal);
        announce();
        while (!signals_seen)
            after();
        after();
        printf("%d\n", signals_seen);
    } else if (strcmp(mode, "until-input") == 0) {
        signal(SIGINT, SIG_IGN);
        announce();
        getchar();
        after();
        puts("done");
    } else if (strcmp(mode, "forever") == 0) {
        announce();
        for (;;)
            after();
    } else if (strcmp(mode, "_exit") == 0) {
        _exit(7);
    } else if (*mode) {
        raise((int)strtol(mode, NULL, 10));
    }
    return 0;
}
