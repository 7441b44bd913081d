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
