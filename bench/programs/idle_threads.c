/* idle_threads COUNT COMMAND...: starts the threads, and times COMMAND with its own ID as last
 * word. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void *rest(void *unused)
{
    pause();
    return unused;
}

int main(int count, char **arguments)
{
    pthread_t thread;
    for (long left = count > 2 ? strtol(arguments[1], NULL, 10) : 0; left; left--)
        pthread_create(&thread, NULL, rest, NULL);
    char id[16];
    snprintf(id, sizeof id, "%d", getpid());
    arguments[count - 1] = id;
    int status = 1;
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    if (fork() == 0)
        _exit(execv(arguments[2], arguments + 2));
    wait(&status);
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%f\n",
           (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) / 1e9);
    return status != 0;
}
