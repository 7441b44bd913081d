/*
 * Sums that spare a query a pass over the samples. A large profile's are in its cache. They hold no
 * indexes, so someone else's can be wrong and do no harm.
 */
#pragma once

#include "profile/profile.h"

#define SAMPLES_PER_BLOCK 4096
/* A sum for each node is too much for the processor's cache, so it is fetched ahead of its turn. */
#define SAMPLES_AHEAD 48

/* Samples are nearly in order of time, so a block's span spares a look at most of them. */
struct sample_block {
    uint32_t earliest, latest;
};

/* The blocks are divided into equal stages. */
struct sample_totals {
    size_t block_count, stage_count;
    const struct sample_block *blocks;
    const uint64_t *samples;     /* by node */
    const uint64_t *stage_times; /* for each stage, by node: the time up to the stage's end */
    const uint64_t *times;       /* the last of those */
    uint64_t *storage;           /* unless they are in the cache */
};

/* With `counts_samples`, each sample has a time of 1, and unsampled time has none. */
void sample_totals_init(struct sample_totals *totals, const struct profile *profile,
                        bool counts_samples);
void sample_totals_deinit(struct sample_totals *totals);

/* For the cache. The caller frees the data. */
struct bytes sample_totals_to_store(const struct profile *profile);

static inline size_t stage_start(const struct sample_totals *totals, size_t stage)
{
    return totals->block_count * stage / totals->stage_count;
}

/* Among how many threads to share the samples, if each needs that many sums of its own. */
size_t sample_shares(size_t samples, size_t sums);
