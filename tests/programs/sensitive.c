/* Does what profilers have been known to break, and exits with 0 only if nothing was disturbed. */
#include <dlfcn.h>
#include <link.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

#define WAIT_MS 250

static volatile sig_atomic_t own_ticks;

KEEP void busy(void)
{
    SPIN(0.3);
}

static double wall_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Each wait comes straight after some work, when a sample may be on its way. */
static void *waiter(void *kind)
{
    int watcher = epoll_create1(0);
    for (int round = 0; round < 25; round++) {
        SPIN(0.001);
        double start = wall_seconds();
        int ms = WAIT_MS / 25;
        int outcome = kind == (void *)0   ? poll(NULL, 0, ms)
                      : kind == (void *)1 ? epoll_wait(watcher, &(struct epoll_event){0}, 1, ms)
                                          : nanosleep(&(struct timespec){0, ms * 1000000L}, NULL);
        if (outcome != 0 || wall_seconds() - start < ms / 1000.0)
            exit(1);
    }
    return NULL;
}

static int ignore_object(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)info, (void)size, (void)data;
    return 0;
}

static void *lock_taker(void *kind)
{
    for (double end = thread_seconds() + 0.15; thread_seconds() < end;) {
        for (int i = 0; i < 20; i++) {
            void *volatile held = NULL;
            if (kind == (void *)0)
                dl_iterate_phdr(ignore_object, NULL);
            else if (kind == (void *)1 && (held = dlopen("libm.so.6", RTLD_NOW)))
                dlclose(held);
            else
                free(held = malloc(100000));
        }
    }
    return NULL;
}

static void with_three(void *(*work)(void *))
{
    pthread_t threads[3];
    for (long i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, work, (void *)i);
    busy();
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

static void count_tick(int number)
{
    (void)number;
    own_ticks++;
}

static int fork_repeatedly(void)
{
    size_t size = (size_t)1 << 30;
    char *volatile memory = memset(malloc(size), 1, size);
    for (int i = 0; i < 10; i++) {
        pid_t child = fork();
        if (child == 0)
            _exit(0);
        if (child < 0 || waitpid(child, NULL, 0) != child)
            return 1;
    }
    free(memory);
    busy();
    return 0;
}

int main(int count, char **arguments)
{
    const char *mode = count > 1 ? arguments[1] : "";
    if (strcmp(mode, "waits") == 0) {
        with_three(waiter);
    } else if (strcmp(mode, "locks") == 0) {
        with_three(lock_taker);
    } else if (strcmp(mode, "forks") == 0) {
        return fork_repeatedly();
    } else if (strcmp(mode, "sigprof") == 0) {
        signal(SIGPROF, count_tick);
        setitimer(ITIMER_PROF, &(struct itimerval){{0, 20000}, {0, 20000}}, NULL);
        busy();
        return own_ticks < 10 || own_ticks > 20;
    } else if (strcmp(mode, "blocks") == 0) {
        sigset_t all, pending;
        sigfillset(&all);
        sigprocmask(SIG_BLOCK, &all, NULL);
        busy();
        sigpending(&pending);
        return !sigisemptyset(&pending);
    } else if (strcmp(mode, "closes") == 0) {
        closefrom(0);
        busy();
    }
    return 0;
}
