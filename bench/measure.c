/* measure FILE PROGRAM...: runs the program, and writes its CPU time and the time of its exit. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

int main(int count, char **arguments)
{
    if (count < 3)
        return 2;
    pid_t child = fork();
    if (child == 0) {
        execvp(arguments[2], arguments + 2);
        _exit(127);
    }
    int status;
    struct rusage usage;
    FILE *out = wait4(child, &status, 0, &usage) == child ? fopen(arguments[1], "w") : nullptr;
    if (!out)
        return 1;
    double cpu = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                 (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
    fprintf(out, "%.6f %.6f\n", cpu, to_seconds(clock_now()));
    return fclose(out) != 0 || status != 0;
}
