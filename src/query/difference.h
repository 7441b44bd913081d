/* Two results side by side. Rows are paired by name, so they pair across rebuilds. */
#pragma once

#include "query/groups.h"

struct paired_group {
    struct subject subject; /* from whichever result has it */
    uint64_t times[2];
};

struct paired_groups {
    struct paired_group *items; /* largest change first */
    size_t count, capacity;
};

struct paired_groups pair_groups(const struct view views[2], const struct key_list *keys);

/*
 * Numbers the first view's functions, and then the second's, and gives each function the lowest
 * number of its pair. The caller frees both lists.
 */
void pair_functions(const struct view views[2], u32_vector numbers[2]);
