#include "server/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>

#include "base/file.h"

struct error *spawn(const struct spawning *how, pid_t *pid)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    for (int i = 0; i < (int)COUNT_OF(how->streams); i++) {
        if (how->streams[i] < 0)
            posix_spawn_file_actions_addopen(&files, i, "/dev/null", O_RDWR, 0);
        else
            posix_spawn_file_actions_adddup2(&files, how->streams[i], i);
    }
    posix_spawn_file_actions_addclosefrom_np(&files, COUNT_OF(how->streams));

    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);

    AUTO_FREE char *own_path = realpath("/proc/self/exe", nullptr);
    const char *program = how->program ?: own_path ?: "/proc/self/exe";
    int failure = posix_spawnp(pid, program, &files, &attributes, how->arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    errno = failure;
    return failure ? error_from_errno("cannot start %s", program) : nullptr;
}
