/* Stands in for the C library's calls that may block. None takes more than six words. */
#include <errno.h>
#include <linux/futex.h>

#include "agent/tracing/stand_in.h"

typedef long call_function(SIX_WORDS);

#define REAL(name)                                                                                 \
    ({                                                                                             \
        static void *_Atomic cache_;                                                               \
        (call_function *)(cache_ ?: find_next(#name, &cache_));                                    \
    })

static
    __attribute__((noinline)) long wait_in(SIX_WORDS, call_function *function, enum wait_kind kind,
                                           bool zero_is_timeout, uint64_t pc)
{
    struct wait wait;
    wait_begin(&wait, kind, nullptr, pc);
    long outcome = function(PASS_SIX);
    /* It has waited for a child process, and got its number. */
    if (kind == WAIT_JOIN && (int)outcome > 0)
        wait.told.last = (struct wire_release){.time = tracer_time(),
                                               .task = {(uint32_t)outcome, (uint32_t)outcome}};
    wait_end(&wait, zero_is_timeout && !(int)outcome ? WAIT_TIMED_OUT : WAIT_ENDED);
    return outcome;
}

#define DEFINE(kind, zero_is_timeout, name)                                                        \
    STAND_IN(long, name, SIX_WORDS)                                                                \
    {                                                                                              \
        return follows_waits() ? wait_in(PASS_SIX, REAL(name), kind, zero_is_timeout, CALLER)      \
                               : REAL(name)(PASS_SIX);                                             \
    }

// clang-format off
#define IO(name) DEFINE(WAIT_IO, false, name)
IO(read) IO(__read_chk) IO(readv) IO(pread) IO(pread64) IO(preadv) IO(preadv64)
IO(write) IO(writev) IO(pwrite) IO(pwrite64) IO(pwritev) IO(pwritev64) IO(sendfile) IO(sendfile64)
IO(fsync) IO(fdatasync) IO(msync) IO(flock)
IO(accept) IO(accept4) IO(connect) IO(recv) IO(__recv_chk) IO(recvfrom) IO(recvmsg)
IO(send) IO(sendto) IO(sendmsg) IO(msgrcv) IO(msgsnd)

#define POLL(name) DEFINE(WAIT_IO, true, name)
POLL(poll) POLL(__poll_chk) POLL(ppoll) POLL(select) POLL(pselect) POLL(epoll_wait) POLL(epoll_pwait)

#define SLEEP(name) DEFINE(WAIT_SLEEP, false, name)
SLEEP(sleep) SLEEP(usleep) SLEEP(nanosleep) SLEEP(clock_nanosleep) SLEEP(thrd_sleep)
SLEEP(pause) SLEEP(sigsuspend) SLEEP(sigwait) SLEEP(sigwaitinfo) SLEEP(sigtimedwait)

#define CHILD(name) DEFINE(WAIT_JOIN, false, name)
CHILD(wait) CHILD(waitpid) CHILD(wait3) CHILD(wait4)
    // clang-format on

    typedef long syscall_function(long number, SIX_WORDS);

static __attribute__((noinline)) long call_futex(syscall_function *function, SIX_WORDS, uint64_t pc)
{
    const void *object = (const void *)a; // NOLINT(performance-no-int-to-ptr)
    int operation = (int)b & FUTEX_CMD_MASK;
    long outcome;
    if (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET || operation == FUTEX_LOCK_PI) {
        struct wait wait;
        wait_begin(&wait, WAIT_FUTEX, object, pc);
        outcome = function(SYS_futex, PASS_SIX);
        wait_end(&wait, outcome == 0 || errno == EAGAIN ? WAIT_ENDED : WAIT_TIMED_OUT);
    } else if (is_awaited(object)) {
        struct wire_release release =
            release_note(object, (struct wire_site){.pc = pc}, tracer_time());
        outcome = function(SYS_futex, PASS_SIX);
        release_tell(&release);
    } else {
        outcome = function(SYS_futex, PASS_SIX);
    }
    return outcome;
}

/* Any other call is a jump: a child of clone may not have this frame to return through. */
STAND_IN(long, syscall, long number, SIX_WORDS)
{
    syscall_function *function = (syscall_function *)(void *)REAL(syscall);
    if (number == SYS_futex && follows_waits())
        return call_futex(function, PASS_SIX, CALLER);
    [[clang::musttail]] return function(number, PASS_SIX);
}
