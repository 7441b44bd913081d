/* The passes over a view's samples, which may be a hundred million. */
#pragma once

#include "query/view.h"

#define SAMPLES_PER_BLOCK 4096

/* Samples are nearly in order of time, so a block's span spares a look at most of them. */
struct sample_block {
    uint32_t earliest, latest;
};

struct sample_range {
    size_t first, end;
};

static inline size_t sample_block_count(const struct view *view)
{
    return (view->profile->sample_nodes.count + SAMPLES_PER_BLOCK - 1) / SAMPLES_PER_BLOCK;
}

/* The block's samples; or none, if none of them is from `first_time` to `last_time`. */
static inline struct sample_range samples_of_block(const struct view *view, size_t block,
                                                   uint32_t first_time, uint32_t last_time)
{
    size_t first = block * SAMPLES_PER_BLOCK;
    if (view->blocks[block].latest < first_time || view->blocks[block].earliest > last_time)
        return (struct sample_range){0};
    return (struct sample_range){first,
                                 MIN(first + SAMPLES_PER_BLOCK, view->profile->sample_nodes.count)};
}

/* Sets `blocks`, `whole_times` and `unfiltered_time`. */
void sum_all_samples(struct view *view);

/* By node, the time that passes the filters on time and threads. The caller frees it. */
uint64_t *sum_shown_samples(const struct view *view);
