/* in_bare_root ROOT COMMAND...: runs it there with /proc, and prints its peak memory in KB. */
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    /* The mount goes with this process, and nobody else sees it. */
    if (count < 3 || unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
        chdir(arguments[1]) || (access("proc", F_OK) && mkdir("proc", 0755)) ||
        mount("/proc", "proc", NULL, MS_BIND | MS_REC, NULL) || chroot(".")) {
        perror("in_bare_root");
        return 77;
    }
    if (fork() == 0) {
        execve(arguments[2], arguments + 2, (char *[]){NULL});
        _exit(127);
    }
    int status;
    struct rusage usage;
    wait3(&status, 0, &usage);
    fprintf(stderr, "%ld\n", usage.ru_maxrss);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
