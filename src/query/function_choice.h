/* Finds the one function that a user means by a name. */
#pragma once

#include "base/error.h"
#include "query/view.h"

/* Each in any form that a filter takes. */
struct wanted_function {
    const char *name;
    const char *module; /* null for any */
};

/*
 * Chooses among the functions that are on a stack that the filters leave. The
 * error lists near matches, or the ways to pick one of several.
 */
[[nodiscard]] struct error *choose_function(const struct view *view, struct wanted_function wanted,
                                            uint32_t *function);
