/* Finds where, in a stack, the user's own code called into a library. */
#pragma once

#include "query/view.h"

/*
 * By stack: its innermost frame outside the system's libraries and the language's own headers, or
 * NONE. The caller frees it.
 */
uint32_t *find_user_frames(const struct view *view);

/* Appends "function (file:line)", or as much of that as is known. */
void describe_frame(struct buffer *out, const struct view *view, uint32_t frame);
/* Appends the functions from the innermost outward, with " <- " between; 0 for all. */
void describe_stack(struct buffer *out, const struct view *view, uint32_t stack, size_t most);
