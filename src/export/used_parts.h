/* What a view's samples refer to. An export holds these parts, and none that filters left out. */
#pragma once

#include "query/view.h"

/* Some entries of a table, numbered from 0 in the table's order. */
struct numbering {
    u32_vector ids;    /* by number */
    uint32_t *numbers; /* by id; NONE if it is not used */
};

struct used_parts {
    struct numbering stacks, frames, functions;          /* of the view */
    struct numbering files, modules, threads, processes; /* of the profile; file 0 is never used */
};

void used_parts_init(struct used_parts *used, const struct view *view);
void used_parts_deinit(struct used_parts *used);

/*
 * By function number: its label, followed by its module if another module has that label too.
 * For tools that take equal names for one function. The caller owns them.
 */
string_vector distinct_function_names(const struct used_parts *used, const struct view *view);
