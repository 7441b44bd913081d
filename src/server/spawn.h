/* Starts programs, with none of the server's signal settings or descriptors, and no shell. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct spawning {
    const char *program; /* looked for on the PATH; null for Dwell itself */
    char **arguments;
    int streams[3]; /* input, output, errors; negative for /dev/null */
};

/* It gets a session of its own, so that Ctrl-C at the server's terminal does not reach it. */
[[nodiscard]] struct error *spawn(const struct spawning *how, pid_t *pid);
