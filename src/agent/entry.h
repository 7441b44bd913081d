/* Whether the agent can be loaded into a program. It allocates nothing, and leaves errno alone. */
#pragma once

#include "base/common.h"

enum program_kind {
    PROGRAM_OPEN, /* or unknown */
    PROGRAM_STATIC,
    PROGRAM_PRIVILEGED,
    PROGRAM_MUSL,    /* it gets the agent only where that has duties */
    PROGRAM_FOREIGN, /* its loader would complain of the agent */
};

/* Looks for a name without a slash in `search_path`, unless that is null. A script is judged by
   its interpreter. */
enum program_kind program_kind_of(const char *name, const char *search_path);

/* The value in a list of NAME=VALUE, or null. */
const char *environment_value(char *const *environment, const char *name);
/* Where execvp looks. */
const char *program_search_path(void);
