/* The passes over a view's samples, which may be a hundred million. */
#pragma once

#include "query/view.h"

struct sample_range {
    size_t first, end;
};

/* The block's samples; or none, if none of them is from `first_time` to `last_time`. */
static inline struct sample_range samples_of_block(const struct view *view, size_t block,
                                                   uint32_t first_time, uint32_t last_time)
{
    const struct sample_block *span = &view->totals.blocks[block];
    size_t first = block * SAMPLES_PER_BLOCK;
    if (span->latest < first_time || span->earliest > last_time)
        return (struct sample_range){};
    return (struct sample_range){first,
                                 MIN(first + SAMPLES_PER_BLOCK, view->profile->sample_nodes.count)};
}

/* By node, the time that passes the filters on time and threads. The caller frees it. */
uint64_t *sum_shown_samples(const struct view *view);
