#include "symbols/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#define LIBRARY "libdebuginfod.so.1"
#define LONGEST_STALL (10 * SECOND)

char *debuginfod_cached_path(const char *build_id, const char *kind)
{
    const char *own = getenv(DEBUGINFOD_CACHE_PATH_ENV_VAR), *cache = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (own)
        return string_format("%s/%s/%s", own, build_id, kind);
    if (!cache && !home)
        return nullptr;
    return string_format("%s%s/debuginfod_client/%s/%s", cache ? cache : home,
                         cache ? "" : "/.cache", build_id, kind);
}

static thread_local struct {
    long received;
    uint64_t since;
    bool stalled;
} transfer;

/* With nothing received yet, the library counts its own rounds in `done` and gives no total. */
static int cancel_if_stalled([[maybe_unused]] debuginfod_client *client, long done, long total)
{
    if (total > 0 && done > transfer.received) {
        transfer.received = done;
        transfer.since = clock_now();
    }
    return transfer.stalled = clock_now() - transfer.since > LONGEST_STALL;
}

#define FROM_LIBRARY(library, function) ((typeof(&(function)))dlsym(library, #function))

struct error *debuginfod_download(const char *build_id, const char *kind, char **path)
{
    static _Atomic bool server_is_silent;
    const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR);
    if (!servers || !*servers)
        return error_new("no server is named in " DEBUGINFOD_URLS_ENV_VAR);
    if (server_is_silent)
        return error_new("the server does not answer");
    /* Loaded on request: with its HTTP and TLS libraries, it would slow every command's start. */
    void *library = dlopen(LIBRARY, RTLD_NOW);
    debuginfod_client *client = library ? FROM_LIBRARY(library, debuginfod_begin)() : nullptr;
    if (!client)
        return error_new(LIBRARY " is not installed (on Debian: apt install libdebuginfod1)");

    transfer.received = 0;
    transfer.since = clock_now();
    transfer.stalled = false;
    FROM_LIBRARY(library, debuginfod_set_progressfn)(client, cancel_if_stalled);
    AUTO_CLOSE int descriptor =
        (equal(kind, "debuginfo") ? FROM_LIBRARY(library, debuginfod_find_debuginfo)
                                  : FROM_LIBRARY(library, debuginfod_find_executable))(
            client, (const unsigned char *)build_id, 0, path);
    FROM_LIBRARY(library, debuginfod_end)(client);
    if (descriptor >= 0)
        return nullptr;
    if (transfer.stalled) {
        server_is_silent = true;
        return error_new("the server does not answer");
    }
    return error_new("%s", descriptor == -ENOENT ? "no server has it" : strerror(-descriptor));
}
