/* These may run in a child of vfork, so they write only to the stack. */
#include "agent/exec.h"

#include <dlfcn.h>
#include <spawn.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "agent/agent.h"
#include "agent/arch.h"
#include "agent/entry.h"
#include "agent/mailbox.h"
#include "agent/threads.h"

#define PRELOAD_SEPARATORS ": "

enum starter {
    BY_EXECVE,
    BY_EXECVPE,
    BY_FEXECVE,
    BY_SPAWN,
    BY_SPAWNP,
    STARTER_COUNT
};

struct launch {
    enum starter starter;
    const char *name;
    char *const *arguments;
    int descriptor;
    pid_t *pid;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
};

static const char *own_path;
static char wire_setting[64];

static void *next_starter(enum starter starter)
{
    static const char *const names[] = {"execve", "execvpe", "fexecve", "posix_spawn",
                                        "posix_spawnp"};
    static void *_Atomic cache[STARTER_COUNT];
    return find_next(names[starter], &cache[starter]);
}

/* Writes the list without the agent, and gives its end. */
static char *list_other_preloads(char *out, const char *list)
{
    const char *first = out;
    for (size_t length; *(list += strspn(list, PRELOAD_SEPARATORS)); list += length) {
        length = strcspn(list, PRELOAD_SEPARATORS);
        if (length != strlen(own_path) || strncmp(list, own_path, length) != 0)
            out = mempcpy(stpcpy(out, out == first ? "" : ":"), list, length);
    }
    *out = '\0';
    return out;
}

static bool is_setting_of(const char *setting, const char *variable)
{
    return strncmp(setting, variable, strlen(variable)) == 0 && setting[strlen(variable)] == '=';
}

/* Ours is the last in its list. */
static void hide(const char *variable, const char *item)
{
    char **kept = environ;
    for (char **setting = environ; *setting; setting++) {
        char *list = is_setting_of(*setting, variable) ? *setting + strlen(variable) + 1 : nullptr;
        size_t before = list ? subtract_or_zero(strlen(list), strlen(item)) : 0;
        bool is_there = list && strcmp(list + before, item) == 0;
        if (is_there && before)
            list[before - 1] = '\0';
        if (!is_there || before)
            *kept++ = *setting;
    }
    *kept = nullptr;
}

bool exec_prepare(void)
{
    for (enum starter starter = 0; starter < STARTER_COUNT; starter++)
        next_starter(starter);
    Dl_info own;
    if (dladdr(&own_path, &own))
        own_path = own.dli_fname;
    const char *address = environment_value(environ, WIRE_VARIABLE);
    if (!address || sizeof WIRE_VARIABLE + strlen(address) >= sizeof wire_setting ||
        !mailbox_prepare(address))
        return false;
    stpcpy(stpcpy(wire_setting, WIRE_VARIABLE "="), address);
    /* A program may pass its environment on to a container or another host, where the agent is not.
       Only a dormant one can afford to miss the children of system() for that. */
    if (!agent_duties && own_path) {
        hide(PRELOAD_VARIABLE, own_path);
        hide(SANITIZER_VARIABLE, SANITIZER_OPTION);
    }
    return true;
}

static int start(const struct launch *launch, char *const *environment)
{
    void *next = next_starter(launch->starter);
    if (launch->starter >= BY_SPAWN)
        return ((typeof(&posix_spawn))next)(launch->pid, launch->name, launch->actions,
                                            launch->attributes, launch->arguments, environment);
    if (threads_is_known_process() && KERNEL(SYS_gettid) != KERNEL(SYS_getpid))
        mailbox_tell(MESSAGE_BEFORE_EXEC, nullptr, false);
    if (launch->starter == BY_FEXECVE)
        return ((typeof(&fexecve))next)(launch->descriptor, launch->arguments, environment);
    return ((typeof(&execve))next)(launch->name, launch->arguments, environment);
}

/* After a chroot or a change of user, the loader might not find the agent, and would say so. */
static bool takes_agent(const struct launch *launch)
{
    bool is_wanted = agent_duties ? mailbox_is_open() : *wire_setting && launch->name;
    if (!is_wanted || kernel_access(own_path, R_OK) != 0)
        return false;
    bool searches = launch->starter == BY_EXECVPE || launch->starter == BY_SPAWNP;
    enum program_kind kind =
        launch->name ? program_kind_of(launch->name, searches ? program_search_path() : nullptr)
                     : PROGRAM_OPEN;
    return agent_duties ? kind < PROGRAM_FOREIGN : kind == PROGRAM_OPEN;
}

static size_t length_of(char *const *list)
{
    size_t length = 0;
    while (list && list[length])
        length++;
    return length;
}

static int launch_with(struct launch launch, char *const *environment)
{
    agent_start();
    if (!own_path)
        return start(&launch, environment);
    bool enters = takes_agent(&launch);
    if (!enters && !agent_duties)
        return start(&launch, environment);
    const char *old_list = environment_value(environment, PRELOAD_VARIABLE) ?: "";
    char preload[sizeof PRELOAD_VARIABLE + strlen(old_list) + strlen(own_path) + 2];
    char *list = stpcpy(preload, PRELOAD_VARIABLE "="), *end = list_other_preloads(list, old_list);
    if (enters)
        stpcpy(stpcpy(end, *list ? ":" : ""), own_path);
    const char *old_options = environment_value(environment, SANITIZER_VARIABLE) ?: "";
    bool adds_option = enters && !strstr(old_options, SANITIZER_OPTION);
    char options[sizeof SANITIZER_VARIABLE "=:" SANITIZER_OPTION + strlen(old_options)];
    stpcpy(stpcpy(stpcpy(stpcpy(options, SANITIZER_VARIABLE "="), old_options),
                  *old_options ? ":" : ""),
           SANITIZER_OPTION);

    size_t count = length_of(environment), kept = 0;
    char *changed[count + 4];
    for (size_t i = 0; i < count; i++)
        if (!is_setting_of(environment[i], PRELOAD_VARIABLE) &&
            !(adds_option && is_setting_of(environment[i], SANITIZER_VARIABLE)))
            changed[kept++] = environment[i];
    if (*list)
        changed[kept++] = preload;
    if (adds_option)
        changed[kept++] = options;
    if (enters && !environment_value(environment, WIRE_VARIABLE))
        changed[kept++] = wire_setting;
    changed[kept] = nullptr;
    return start(&launch, changed);
}

static int replace(enum starter starter, const char *name, char *const *arguments,
                   char *const *environment)
{
    return launch_with((struct launch){.starter = starter, .name = name, .arguments = arguments},
                       environment);
}

static int replace_listed(enum starter starter, const char *name, const char *first, va_list rest,
                          bool lists_environment)
{
    va_list again;
    va_copy(again, rest);
    size_t count = 0;
    for (const char *each = first; each; each = va_arg(again, const char *))
        count++;
    va_end(again);
    char *arguments[count + 1];
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(rest, char *);
    return replace(starter, name, arguments, lists_environment ? va_arg(rest, char **) : environ);
}

/* The C library's own functions call each other directly, so each needs a stand-in. */

EXPORTED int execve(const char *path, char *const arguments[], char *const environment[])
{
    return replace(BY_EXECVE, path, arguments, environment);
}

EXPORTED int execv(const char *path, char *const arguments[])
{
    return replace(BY_EXECVE, path, arguments, environ);
}

EXPORTED int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    return replace(BY_EXECVPE, file, arguments, environment);
}

EXPORTED int execvp(const char *file, char *const arguments[])
{
    return replace(BY_EXECVPE, file, arguments, environ);
}

EXPORTED int fexecve(int descriptor, char *const arguments[], char *const environment[])
{
    return launch_with(
        (struct launch){.starter = BY_FEXECVE, .arguments = arguments, .descriptor = descriptor},
        environment);
}

#define DEFINE_LISTED(function, starter, lists_environment)                                        \
    EXPORTED int function(const char *name, const char *first, ...)                                \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int outcome = replace_listed(starter, name, first, rest, lists_environment);               \
        va_end(rest);                                                                              \
        return outcome;                                                                            \
    }

DEFINE_LISTED(execl, BY_EXECVE, false)
DEFINE_LISTED(execle, BY_EXECVE, true)
DEFINE_LISTED(execlp, BY_EXECVPE, false)

#define DEFINE_SPAWN(function, starter)                                                            \
    EXPORTED int function(pid_t *pid, const char *name, const posix_spawn_file_actions_t *actions, \
                          const posix_spawnattr_t *attributes, char *const arguments[],            \
                          char *const environment[])                                               \
    {                                                                                              \
        return launch_with(                                                                        \
            (struct launch){starter, name, arguments, -1, pid, actions, attributes}, environment); \
    }

DEFINE_SPAWN(posix_spawn, BY_SPAWN)
DEFINE_SPAWN(posix_spawnp, BY_SPAWNP)
