/* charged FILE PROGRAM...: writes the user and system time that the kernel charged the program. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    if (count > 2 && fork() == 0) {
        execvp(arguments[2], arguments + 2);
        _exit(127);
    }
    int status;
    struct rusage used;
    FILE *out = wait3(&status, 0, &used) > 0 ? fopen(arguments[1], "w") : NULL;
    if (!out)
        return 2;
    fprintf(out, "%ld.%06ld %ld.%06ld\n", used.ru_utime.tv_sec, used.ru_utime.tv_usec,
            used.ru_stime.tv_sec, used.ru_stime.tv_usec);
    return fclose(out) != 0 || status != 0;
}
