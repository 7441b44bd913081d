/* Follows a process from its start, through forks and the loading of libraries, to its end. */
#include "agent/agent.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/exec.h"
#include "agent/mailbox.h"
#include "agent/objects.h"
#include "agent/sampler.h"
#include "agent/threads.h"
#include "agent/x86_64.h"

USE_OLDEST(dlsym);

static __thread struct task_ids forking;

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
    if (!mailbox_is_open() || wire->only_child_of || KERNEL(SYS_getppid) == 0) {
        wire = NULL;
        return;
    }
    mailbox_tell(MESSAGE_TASK, &forking);
    threads_start_forked();
}

__attribute__((constructor)) void agent_start(void)
{
    static bool has_started;
    if (has_started || !environ)
        return;
    has_started = true;
    int saved_errno = errno;
    const char *address = exec_prepare();
    if (address && mailbox_open(address)) {
        mailbox_tell(MESSAGE_PROGRAM, NULL);
        objects_report();
        pthread_atfork(before_fork, NULL, after_fork_in_child);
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
    if (threads_is_known_process())
        mailbox_tell(MESSAGE_PROCESS_END, NULL);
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
