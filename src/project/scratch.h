/* A path that is removed when its work is over, even if the process is killed. Zeroed is none. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct scratch {
    char *path;
    pid_t remover;
    int lifeline;
};

/* Picks a new name that starts with `stem`. The caller makes the file or folder. */
[[nodiscard]] struct error *scratch_init(struct scratch *scratch, const char *stem);
/* The same, and makes a folder there that only this user can enter. */
[[nodiscard]] struct error *scratch_init_folder(struct scratch *scratch, const char *stem);
/* Such a folder in TMPDIR, whose name starts with `name`. */
[[nodiscard]] struct error *scratch_init_temporary(struct scratch *scratch, const char *name);
void scratch_deinit(struct scratch *scratch);
