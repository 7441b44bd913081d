#include "collect/program.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"

/* Schedulers use the last three to warn a job. */
static const int relayed_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM};
static const int raised_limits[] = {RLIMIT_NOFILE, RLIMIT_MEMLOCK};
static const struct {
    int number;
    void (*handler)(int);
} own_actions[] = {
    {SIGCHLD, SIG_DFL}, /* ignored, it would discard the exit status */
    {SIGPIPE, SIG_IGN},
    {SIGXFSZ, SIG_IGN},
    {SIGTTOU, SIG_IGN},
};

/* What we inherited and changed, and each program gets back. */
static struct sigaction inherited_actions[COUNT_OF(own_actions)];
static struct rlimit inherited_limits[COUNT_OF(raised_limits)];

static void take_over(void)
{
    for (size_t i = 0; i < COUNT_OF(own_actions); i++)
        sigaction(own_actions[i].number, &(struct sigaction){.sa_handler = own_actions[i].handler},
                  &inherited_actions[i]);
    for (size_t i = 0; i < COUNT_OF(raised_limits); i++) {
        getrlimit(raised_limits[i], &inherited_limits[i]);
        rlim_t most = inherited_limits[i].rlim_max;
        setrlimit(raised_limits[i], &(struct rlimit){most, most});
    }
}

void program_init(struct program *program)
{
    *program = (struct program){};
    sigset_t watched;
    sigemptyset(&watched);
    sigaddset(&watched, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(relayed_signals); i++)
        sigaddset(&watched, relayed_signals[i]);
    sigprocmask(SIG_BLOCK, &watched, &program->blocked);
    program->signals = signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
    static pthread_once_t taken_over = PTHREAD_ONCE_INIT;
    pthread_once(&taken_over, take_over);
}

void program_deinit(struct program *program)
{
    signal_witness_stop(&program->witness);
    /* What is still pending was meant for the program. */
    struct signalfd_siginfo info;
    while (read(program->signals, &info, sizeof info) > 0)
        continue;
    close(program->signals);
    sigprocmask(SIG_SETMASK, &program->blocked, nullptr);
}

static void become(const struct program *program, char *const *arguments, const char *folder,
                   const string_vector *environment, int failures)
{
    vector_for (setting, environment)
        putenv(*setting);
    /* A program that is here is meant, even though it will run elsewhere. */
    char *here = folder && strchr(arguments[0], '/') ? realpath(arguments[0], nullptr) : nullptr;
    char *new_place = folder ? realpath(folder, nullptr) : nullptr;
    if (new_place)
        setenv("PWD", new_place, true);

    for (size_t i = 0; i < COUNT_OF(own_actions); i++)
        sigaction(own_actions[i].number, &inherited_actions[i], nullptr);
    for (size_t i = 0; i < COUNT_OF(raised_limits); i++)
        setrlimit(raised_limits[i], &inherited_limits[i]);
    sigprocmask(SIG_SETMASK, &program->blocked, nullptr);
    if (!folder || chdir(folder) == 0)
        execvp(here ?: arguments[0], arguments);
    int number = errno;
    _exit(file_write_all(failures, (struct bytes){(uint8_t *)&number, sizeof number}) ? 127 : 126);
}

static struct error *cannot_run(const char *name)
{
    struct error *error = error_from_errno("cannot run %s", name);
    bool has_slash = strchr(name, '/'), is_here = access(name, F_OK) == 0;
    if (error->number == ENOENT && is_here && !has_slash)
        return error_advise(error, "It is in this folder, which is not on PATH. Write: ./%s", name);
    if (error->number == ENOENT && is_here)
        return error_advise(error,
                            "The file is there, but its interpreter or dynamic loader is "
                            "not. Check its first line, or run: file %s",
                            name);
    if (error->number == ENOENT)
        return error_advise(error, "Check the name%s.", has_slash ? "" : ", or give its path");
    if (error->number == EACCES && is_folder(name))
        return error_advise(error, "It is a folder. Name the program in it.");
    if (error->number == EACCES)
        return error_advise(error, "Make it executable: chmod +x %s", name);
    return error;
}

struct error *program_start(struct program *program, char *const *arguments, const char *folder,
                            const string_vector *environment)
{
    int ends[2];
    if (program->signals < 0 || pipe2(ends, O_CLOEXEC) != 0)
        return error_from_errno("cannot start a process");
    AUTO_CLOSE int failures = ends[0];
    program->pid = fork();
    if (program->pid == 0)
        become(program, arguments, folder, environment, ends[1]);
    close(ends[1]);
    if (program->pid < 0)
        return error_from_errno("cannot start a process");

    signal_witness_start(&program->witness, arguments);
    int number;
    if (read(failures, &number, sizeof number) != sizeof number)
        return nullptr;
    waitpid(program->pid, nullptr, 0);
    errno = number;
    return cannot_run(arguments[0]);
}

/* A signal from the terminal, or to the whole job, has reached the program already. */
static void relay(struct program *program, int number)
{
    bool went_to_group = signal_witness_saw(&program->witness, number);
    if (!went_to_group || getpgid(program->pid) != getpgrp())
        kill(program->pid, number);
}

bool signal_is_ignored(int number)
{
    struct sigaction action;
    return sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

bool program_poll(struct program *program)
{
    bool asked_to_end = false;
    struct signalfd_siginfo info;
    while (!program->has_ended && read(program->signals, &info, sizeof info) == sizeof info) {
        int number = (int)info.ssi_signo;
        asked_to_end |= number == SIGINT || number == SIGTERM ||
                        (!program->pid && (number == SIGHUP || number == SIGQUIT) &&
                         !signal_is_ignored(number));
        if (!program->pid)
            continue;
        if (number != SIGCHLD)
            relay(program, number);
        program->has_ended =
            wait4(program->pid, &program->wait_status, WNOHANG, &program->usage) == program->pid;
    }
    return asked_to_end;
}

void program_wait(struct program *program, uint64_t deadline)
{
    for (uint64_t now; !program->has_ended && (now = clock_now()) < deadline;) {
        struct timespec left = to_timespec(deadline - now);
        ppoll(&(struct pollfd){.fd = program->signals, .events = POLLIN}, 1, &left, nullptr);
        program_poll(program);
    }
}

int program_exit_status(const struct program *program)
{
    int status = program->wait_status;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
