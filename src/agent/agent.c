/* Follows a process from its start, through forks and the loading of libraries, to its end. */
#include "agent/agent.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/arch.h"
#include "agent/exec.h"
#include "agent/mailbox.h"
#include "agent/musl.h"
#include "agent/objects.h"
#include "agent/sampler.h"
#include "agent/threads.h"

static thread_local struct task_ids forking;

void *find_next(const char *name, void *_Atomic *cache)
{
    if (!*cache)
        *cache = dlsym(RTLD_NEXT, name);
    return *cache;
}

static void before_fork(void)
{
    forking = own_ids();
}

static void after_fork_in_child(void)
{
    /* With no parent in sight, it is in a new PID namespace. */
    if (wire && (wire->has_ended || wire->only_child_of || KERNEL(SYS_getppid) == 0))
        wire = nullptr;
    if (!wire && agent_duties) {
        if (tracing_begin_thread)
            tracing_begin_thread(nullptr);
        return;
    }
    mailbox_tell(MESSAGE_TASK, &forking, false);
    threads_start_forked();
}

__attribute__((constructor)) void agent_start(void)
{
    static bool has_started;
    if (has_started || !environ)
        return;
    has_started = true;
    int saved_errno = errno;
    if (exec_prepare() && (!agent_duties || mailbox_open())) {
        mailbox_tell(MESSAGE_PROGRAM, nullptr, false);
        objects_report();
        pthread_atfork(before_fork, nullptr, after_fork_in_child);
        musl_prepare();
        sampler_claim_signal();
        threads_start_first();
    }
    errno = saved_errno;
}

/*
 * The start-up code of a library calls this, if it exists, before the library's constructors.
 * To stand in for dlopen instead would change its caller, and with that where it searches.
 */
EXPORTED void __gmon_start__(void)
{
    agent_start();
    objects_report();
}

EXPORTED int dlclose(void *handle)
{
    int outcome = NEXT(dlclose)(handle);
    objects_report();
    return outcome;
}

/* For a program that is given ASAN_OPTIONS without ours. */
EXPORTED const char *__asan_default_options(void)
{
    return SANITIZER_OPTION;
}

__attribute__((destructor)) static void tell_of_end(void)
{
    /* The collector takes a last look at the threads that are still waiting. */
    if (agent_duties && threads_is_known_process())
        mailbox_tell(MESSAGE_PROCESS_END, nullptr,
                     (agent_duties & DUTY_WAITS) && threads_were_started());
}

EXPORTED void _exit(int status)
{
    tell_of_end();
    for (;;)
        KERNEL(SYS_exit_group, status);
}

EXPORTED void _Exit(int status)
{
    _exit(status);
}
