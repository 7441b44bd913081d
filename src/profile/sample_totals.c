#include "profile/sample_totals.h"

#include "base/parallel.h"

#define LEAST_SAMPLES_PER_SHARE 200000
#define SAMPLES_PER_SUM 4
#define MOST_STAGES 8

size_t sample_shares(size_t samples, size_t sums)
{
    size_t worthwhile = samples / (LEAST_SAMPLES_PER_SHARE + sums * SAMPLES_PER_SUM),
           width = parallel_width();
    return MIN(MAX(worthwhile, 1), width);
}

static struct sample_totals plan_totals(const struct profile *profile)
{
    size_t samples = profile->sample_nodes.count;
    size_t stages = samples / (LEAST_SAMPLES_PER_SHARE + profile->nodes.count * SAMPLES_PER_SUM);
    return (struct sample_totals){
        .block_count = (samples + SAMPLES_PER_BLOCK - 1) / SAMPLES_PER_BLOCK,
        .stage_count = MIN(MAX(stages, 1), MOST_STAGES),
    };
}

static size_t word_count(const struct sample_totals *totals, size_t nodes)
{
    return totals->block_count + (1 + totals->stage_count) * nodes;
}

static void lay_out(struct sample_totals *totals, const uint64_t *words, size_t nodes)
{
    totals->blocks = (const struct sample_block *)words;
    totals->samples = words + totals->block_count;
    totals->stage_times = totals->samples + nodes;
    totals->times = totals->stage_times + (totals->stage_count - 1) * nodes;
}

struct summing {
    const struct profile *profile;
    struct sample_totals *totals;
    bool counts_samples;
};

static void sum_stage(void *context, size_t stage)
{
    const struct summing *work = context;
    const struct profile *profile = work->profile;
    const struct sample_totals *totals = work->totals;
    const uint32_t *nodes = profile->sample_nodes.items, *times = profile->sample_times.items;
    size_t count = profile->sample_nodes.count, node_count = profile->nodes.count;
    AUTO_FREE struct {
        uint64_t time, samples;
    } *sums = allocate(node_count, sizeof *sums);
    for (size_t block = stage_start(totals, stage); block < stage_start(totals, stage + 1);
         block++) {
        struct sample_block span = {UINT32_MAX, 0};
        for (size_t i = block * SAMPLES_PER_BLOCK, end = MIN(i + SAMPLES_PER_BLOCK, count); i < end;
             i++) {
            __builtin_prefetch(&sums[nodes[MIN(i + SAMPLES_AHEAD, count - 1)]], 1);
            span.earliest = MIN(span.earliest, times[i]);
            span.latest = MAX(span.latest, times[i]);
            sums[nodes[i]].time += profile->sample_weights.items[i];
            sums[nodes[i]].samples += i < profile->run.sample_count;
        }
        ((struct sample_block *)totals->blocks)[block] = span;
    }
    for (size_t i = 0; i < node_count; i++) {
        ((uint64_t *)totals->stage_times)[stage * node_count + i] =
            work->counts_samples ? sums[i].samples : sums[i].time;
        if (sums[i].samples)
            __atomic_fetch_add((uint64_t *)&totals->samples[i], sums[i].samples, __ATOMIC_RELAXED);
    }
}

/* A profile that measures by an event has other samples than those of its cache. */
static bool has_cached_samples(const struct profile *profile)
{
    return (uintptr_t)profile->sample_weights.items - (uintptr_t)profile->cache.bytes.data <
           profile->cache.bytes.size;
}

void sample_totals_init(struct sample_totals *totals, const struct profile *profile,
                        bool counts_samples)
{
    *totals = plan_totals(profile);
    size_t nodes = profile->nodes.count, words = word_count(totals, nodes);
    if (!counts_samples && has_cached_samples(profile) &&
        profile->stored_totals.size == words * sizeof(uint64_t)) {
        lay_out(totals, (const uint64_t *)profile->stored_totals.data, nodes);
        return;
    }
    lay_out(totals, totals->storage = allocate(words, sizeof(uint64_t)), nodes);
    parallel_for(totals->stage_count, sum_stage,
                 &(struct summing){profile, totals, counts_samples});
    uint64_t *times = (uint64_t *)totals->stage_times;
    for (size_t i = nodes; i < totals->stage_count * nodes; i++)
        times[i] += times[i - nodes];
}

void sample_totals_deinit(struct sample_totals *totals)
{
    free(TAKE(totals->storage));
}

struct bytes sample_totals_to_store(const struct profile *profile)
{
    struct sample_totals totals;
    sample_totals_init(&totals, profile, false);
    return (struct bytes){
        (const uint8_t *)totals.storage,
        totals.storage ? word_count(&totals, profile->nodes.count) * sizeof(uint64_t) : 0};
}
