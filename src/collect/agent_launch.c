#include "collect/agent_launch.h"

#include <fcntl.h>

#include "agent/entry.h"
#include "agent/wire.h"
#include "base/file.h"
#include "base/text.h"

#define AGENT_FILE AGENT_FILE_PREFIX "agent.so"
/* The same without the stand-ins for locks and the like, which a program is then spared. */
#define LIGHT_AGENT_FILE AGENT_FILE_PREFIX "sampler.so"
#define MARKS_FILE AGENT_FILE_PREFIX "marks.so"

uint32_t agent_duties_for(const struct collect_request *request)
{
    return (request->follows_waits ? DUTY_WAITS : 0) | (request->follows_heap ? DUTY_HEAP : 0);
}

static struct error *cannot_enter(const char *name, const char *what, const char *remedy)
{
    return error_new("the in-process sampler cannot enter %s: it is %s.\n%s", name, what, remedy);
}

struct error *agent_check_target(const struct collect_request *request)
{
    if (!agent_suits(request))
        return error_new("the in-process sampler works only on a program that Dwell starts.\n"
                         "Attaching, --analyze-system and --cpu-mask need perf events: leave "
                         "out sampling-mode=sw.");
    const char *name = request->arguments[0];
    bool is_elsewhere = request->working_folder && strchr(name, '/') && access(name, F_OK) != 0;
    AUTO_FREE char *path = is_elsewhere ? path_within(request->working_folder, name) : nullptr;
    switch (program_kind_of(path ?: name, program_search_path())) {
    case PROGRAM_STATIC:
        /* The loader has no loader of its own, yet it preloads. */
        if (starts_with(path_name(name), "ld-linux"))
            return nullptr;
        return cannot_enter(name, "statically linked",
                            "Link it dynamically (Go: -ldflags=-linkmode=external), or sample it "
                            "with perf events.");
    case PROGRAM_PRIVILEGED:
        return cannot_enter(name, "set-user-ID, set-group-ID or has file capabilities",
                            "Profile a plain copy of it, or run Dwell as its owner.");
    case PROGRAM_FOREIGN:
        return cannot_enter(name, "32-bit, or for another processor",
                            "Build it for " UNWIND_MACHINE_NAME ", or sample it with perf events.");
    default:
        return nullptr;
    }
}

/* null if it is missing. */
static char *find_library(const char *folder, const char *name)
{
    static const char *const places[] = {".", "../lib/dwell"};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        AUTO_FREE char *within = path_join(folder, places[i]);
        AUTO_FREE char *place = path_join(within, name);
        if (access(place, R_OK) == 0)
            return TAKE(place);
    }
    return nullptr;
}

static char *extended(const char *variable, const char *item)
{
    const char *list = getenv(variable) ?: "";
    return string_format("%s=%s%s%s", variable, list, *list ? ":" : "", item);
}

struct error *agent_environment(const char *address, uint32_t duties, string_vector *environment,
                                int *held)
{
    AUTO_FREE char *program = realpath("/proc/self/exe", nullptr);
    AUTO_FREE char *folder = path_folder(program ?: "");
    AUTO_FREE char *path =
        (duties & ~DUTY_SAMPLE ? nullptr : find_library(folder, LIGHT_AGENT_FILE))
            ?: find_library(folder, AGENT_FILE);
    if (!path)
        return error_new("this needs " AGENT_FILE ", which is missing.\n"
                         "Copy it from Dwell's build or installation into %s",
                         folder);
    /* The loader would split or expand the path at these. */
    if (strpbrk(path, " :$")) {
        if ((*held = open(path, O_RDONLY | O_CLOEXEC)) < 0)
            return error_from_errno("cannot open %s", path);
        free(path);
        path = string_format("/proc/%d/fd/%d", getpid(), *held);
    }
    vector_push(environment, extended(PRELOAD_VARIABLE, path));
    vector_push(environment, extended(SANITIZER_VARIABLE, SANITIZER_OPTION));
    vector_push(environment, string_format(WIRE_VARIABLE "=%s", address));
    static const char *const marks_variables[] = {"INTEL_LIBITTNOTIFY64", "INTEL_JIT_PROFILER64",
                                                  "DWELL_MARKS"};
    AUTO_FREE char *marks = find_library(folder, MARKS_FILE);
    for (size_t i = 0; marks && i < COUNT_OF(marks_variables); i++)
        vector_push(environment, string_format("%s=%s", marks_variables[i], marks));
    return nullptr;
}
