/* For each line of input "NAME SECONDS", burns that long in first() or second(), then answers. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "spin.h"

KEEP void first(double seconds)
{
    SPIN(seconds);
}

KEEP void *second(void *seconds)
{
    SPIN(*(double *)seconds);
    return NULL;
}

/* An interrupted wait ends the program. */
static void *wait_for_ever(void *unused)
{
    epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, -1);
    exit(1);
    return unused;
}

int main(int count, char **arguments)
{
    pthread_t thread;
    for (long idle = count > 1 ? strtol(arguments[1], NULL, 10) : 0; idle; idle--)
        pthread_create(&thread, NULL, wait_for_ever, NULL);
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    for (char line[64]; fgets(line, sizeof line, stdin); dprintf(STDOUT_FILENO, "ok\n")) {
        double seconds = strtod(line + strcspn(line, " "), NULL);
        if (strncmp(line, "first", 5) == 0)
            first(seconds);
        else if (strncmp(line, "second", 6) == 0)
            second(&seconds);
        else if (pthread_create(&thread, NULL, second, &seconds) == 0)
            pthread_join(thread, NULL);
    }
    return 0;
}
