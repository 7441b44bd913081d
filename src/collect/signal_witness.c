#include "collect/signal_witness.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

#define WITNESS_NAME "signal-witness"
/* `timeout` and Slurm signal the processes of a job one after another. */
#define SIGNAL_SPREAD (10 * MILLISECOND)
#define LONGEST_ANSWER_MS 500

/* Otherwise `pkill dwell` would hit the witness too, and look like a signal to the whole job. */
static void disguise(char *const *arguments)
{
    prctl(PR_SET_NAME, WITNESS_NAME);
    while (arguments[1])
        arguments++;
    char *start = program_invocation_name, *end = *arguments + strlen(*arguments);
    if (end - start > (ptrdiff_t)sizeof WITNESS_NAME)
        strncpy(start, WITNESS_NAME, (size_t)(end - start));
}

static void testify(int socket, pid_t collector)
{
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, nullptr);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    uint8_t number;
    while (getppid() == collector && read(socket, &number, 1) == 1) {
        sigemptyset(&signals);
        sigaddset(&signals, number);
        struct timespec patience = to_timespec(SIGNAL_SPREAD);
        uint8_t seen = sigtimedwait(&signals, nullptr, &patience) == number ? number : 0;
        send(socket, &seen, 1, MSG_NOSIGNAL);
    }
    _exit(0);
}

void signal_witness_start(struct signal_witness *witness, char *const *arguments)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    pid_t collector = getpid();
    *witness = (struct signal_witness){.pid = fork(), .socket = ends[0]};
    if (witness->pid == 0) {
        disguise(arguments);
        testify(ends[1], collector);
    }
    close(ends[1]);
}

bool signal_witness_saw(const struct signal_witness *witness, int number)
{
    uint8_t message = (uint8_t)number;
    struct pollfd answer = {.fd = witness->socket, .events = POLLIN};
    if (witness->pid <= 0)
        return false;
    while (recv(witness->socket, &(uint8_t){}, 1, MSG_DONTWAIT) == 1)
        continue; /* answers that came too late */
    return send(witness->socket, &message, 1, MSG_NOSIGNAL) == 1 &&
           poll(&answer, 1, LONGEST_ANSWER_MS) == 1 && read(witness->socket, &message, 1) == 1 &&
           message == number;
}

void signal_witness_stop(struct signal_witness *witness)
{
    if (witness->pid)
        close(witness->socket);
    if (witness->pid > 0 && kill(witness->pid, SIGKILL) == 0)
        waitpid(witness->pid, nullptr, 0);
    witness->pid = 0;
}
