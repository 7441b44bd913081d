/* The processes that are running already, as /proc shows them. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/vector.h"

/* By its name, or the name or path of its program. Of a process and its children, the parent is
 * meant. */
[[nodiscard]] struct error *running_find(const char *name, pid_t *pid);
/* Gives the process that has this process or thread ID, if it exists. */
[[nodiscard]] struct error *running_check(pid_t id, pid_t *pid);

/* The caller frees each of these. */
char *running_command(pid_t pid);
u32_vector running_threads(pid_t pid);
/* The process and all below it, without the calling one. */
u32_vector running_family(pid_t pid);
