/* Sorts the rows of a series into groups by any keys, as group_samples does the samples. */
#pragma once

#include "base/intern.h"
#include "query/groups.h"

/* Zero it, and set the first two. */
struct row_finder {
    const struct view *view;
    struct key_list keys;
    VECTOR(struct subject) subjects; /* by group */
    struct intern_table identities;
    struct map by_frame_and_thread;
};

uint32_t row_finder_group_of(struct row_finder *finder, struct subject subject);
/* The group of a sample, or NONE if it is filtered out. `time` is in the profile's unit. */
uint32_t row_finder_group(struct row_finder *finder, uint64_t time, uint64_t thread, uint64_t node);
void row_finder_deinit(struct row_finder *finder);
