/* Finds the one function that a user means by a name. */
#pragma once

#include "base/error.h"
#include "query/view.h"

/*
 * Takes any name that --filter function= does, among the functions that the filters leave. The
 * error lists near matches, or the ways to pick one of several.
 */
MUST_CHECK struct error *choose_function(const struct view *view, const char *name,
                                         uint32_t *function);
