/* Works and waits by turns beneath a large frame, then becomes a program that has no agent. */
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "spin.h"

KEEP void busy(void)
{
    SPIN(0.002);
}

KEEP int in_large_frame(void)
{
    volatile char array[2000000];
    int waiter = epoll_create1(0);
    array[0] = 0;
    for (double end = thread_seconds() + 0.3; thread_seconds() < end;) {
        busy();
        if (epoll_wait(waiter, &(struct epoll_event){0}, 1, 1) != 0)
            return 1;
    }
    char *script = "i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done; echo replaced";
    syscall(SYS_execve, "/bin/sh", (char *[]){"sh", "-c", script, NULL}, (char *[]){NULL});
    return array[0] + 1;
}

int main(void)
{
    return in_large_frame() + 1;
}
