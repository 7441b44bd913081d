/* Makes one profile of several: equal functions and stacks become one, and threads stay apart. */
#pragma once

#include "base/intern.h"
#include "profile/profile.h"

/* Zeroed is empty. */
struct merger {
    struct profile whole;
    struct profile unsampled; /* the rows of the sample columns that must come last */
    struct intern_table texts, functions, frames, locations;
    u32_vector text_offsets;
    struct map module_by_texts, file_by_path, node_by_parts;
};

/* The part's times are made later by `delay`. A part may itself be merged. */
void merger_add(struct merger *merger, const struct profile *part, uint64_t delay);
/* Counts times from the earliest `cut_time` of the parts, as a ring buffer's are counted. */
void merger_drop_cut_time(struct merger *merger);
/* Moves the outcome of at least one part into `profile`, and frees the rest. */
void merger_finish(struct merger *merger, struct profile *profile);
