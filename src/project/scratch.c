#include "project/scratch.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/file.h"

/* A signal handler could not walk a folder safely, and would miss SIGKILL. A process can wait. */
[[noreturn]] static void remove_when_orphaned(const char *path, int lifeline)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, nullptr);
    setsid();
    dup2(lifeline, STDIN_FILENO);
    closefrom(STDOUT_FILENO);
    char nothing;
    if (read(STDIN_FILENO, &nothing, 1) == 0)
        folder_remove(path);
    _exit(0);
}

struct error *scratch_init(struct scratch *scratch, const char *stem)
{
    *scratch = (struct scratch){};
    AUTO_FREE char *path = file_draft_path(stem);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_from_errno("cannot make a pipe");
    AUTO_CLOSE int far_end = ends[0];
    pid_t remover = fork();
    if (remover == 0)
        remove_when_orphaned(path, far_end);
    if (remover < 0) {
        struct error *error = error_from_errno("cannot start a process");
        close(ends[1]);
        return error;
    }
    *scratch = (struct scratch){TAKE(path), remover, ends[1]};
    return nullptr;
}

struct error *scratch_init_folder(struct scratch *scratch, const char *stem)
{
    TRY(scratch_init(scratch, stem));
    AUTO_FREE char *parent = path_folder(stem);
    if (mkdir(scratch->path, 0700) != 0)
        return error_from_errno("cannot make a folder in %s", parent);
    return nullptr;
}

struct error *scratch_init_temporary(struct scratch *scratch, const char *name)
{
    const char *temporary = getenv("TMPDIR");
    AUTO_FREE char *stem = path_within(temporary && *temporary ? temporary : "/tmp", name);
    return scratch_init_folder(scratch, stem);
}

void scratch_deinit(struct scratch *scratch)
{
    if (!scratch->path)
        return;
    close(scratch->lifeline);
    waitpid(scratch->remover, nullptr, 0);
    free(scratch->path);
    *scratch = (struct scratch){};
}
