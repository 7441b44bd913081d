/* OpenMP's parallel regions, summed over their instances. */
#pragma once

#include "query/view.h"
#include "result/threading_rows.h"

struct region {
    uint32_t frame; /* its place, or NONE */
    const char *name;
    uint64_t instances, elapsed_time;
    uint64_t imbalance, lock_time; /* over all its threads */
    uint64_t gain;                 /* in elapsed time, were both mended */
    uint64_t most_threads;
};

struct regions {
    VECTOR(struct region) list; /* most elapsed time first */
    uint64_t serial_time;       /* outside all, summed over the processes that have regions */
    struct arena strings;
};

bool has_regions(const struct profile *profile);
/* An instance of the region at that place, or null. */
const struct region_row *region_at(const struct profile *profile, uint64_t place);
void spell_region(struct buffer *out, const struct view *view, const struct region_row *row);

void regions_init(struct regions *regions, const struct view *view);
void regions_deinit(struct regions *regions);
