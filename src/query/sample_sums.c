#include "query/sample_sums.h"

#include "base/parallel.h"

struct summing {
    const struct view *view;
    size_t shares;
    uint64_t *times; /* for each share, by node */
    bool shows_all_threads;
    bool takes_the_rest; /* the samples outside the time filter, as they are fewer */
};

static uint64_t *sum_in_shares(struct summing work, void (*sum_share)(void *, size_t))
{
    size_t nodes = work.view->profile->nodes.count;
    work.shares = view_sample_shares(work.view, nodes);
    work.times = allocate(work.shares * nodes, sizeof *work.times);
    parallel_for(work.shares, sum_share, &work);
    for (size_t share = 1; share < work.shares; share++)
        for (size_t i = 0; i < nodes; i++)
            work.times[i] += work.times[share * nodes + i];
    return reallocate(work.times, nodes, sizeof *work.times);
}

static void sum_share_of_all(void *context, size_t share)
{
    const struct summing *work = context;
    const struct view *view = work->view;
    const uint32_t *nodes = view->profile->sample_nodes.items;
    const uint32_t *sample_times = view->profile->sample_times.items;
    uint64_t *restrict times = work->times + share * view->profile->nodes.count;
    size_t blocks = sample_block_count(view), count = view->profile->sample_nodes.count;
    for (size_t block = blocks * share / work->shares; block < blocks * (share + 1) / work->shares;
         block++) {
        struct sample_block span = {UINT32_MAX, 0};
        for (size_t i = block * SAMPLES_PER_BLOCK, end = MIN(i + SAMPLES_PER_BLOCK, count); i < end;
             i++) {
            span.earliest = MIN(span.earliest, sample_times[i]);
            span.latest = MAX(span.latest, sample_times[i]);
            times[nodes[i]] += view_sample_weight(view, i);
        }
        view->blocks[block] = span;
    }
}

void sum_all_samples(struct view *view)
{
    view->blocks = allocate(sample_block_count(view), sizeof *view->blocks);
    view->whole_times = sum_in_shares((struct summing){.view = view}, sum_share_of_all);
    for (size_t i = 0; i < view->profile->nodes.count; i++)
        view->unfiltered_time += view->whole_times[i];
}

static bool is_within(const struct view *view, size_t block)
{
    return view->blocks[block].earliest >= view->first_time &&
           view->blocks[block].latest <= view->last_time;
}

/* Picks first and adds after, since a branch on each sample would often be mispredicted. */
static size_t pick_samples(const struct summing *work, size_t block, uint16_t *picked)
{
    const struct view *view = work->view;
    size_t first = block * SAMPLES_PER_BLOCK, kept = 0;
    size_t count = MIN(SAMPLES_PER_BLOCK, view->profile->sample_nodes.count - first);
    const uint32_t *times = view->profile->sample_times.items + first;
    const uint32_t *threads = view->profile->sample_threads.items + first;
    bool needs_time = !is_within(view, block);
    for (size_t i = 0; i < count; i++) {
        bool is_shown = view->thread_is_shown[threads[i]];
        if (needs_time)
            is_shown &= times[i] >= view->first_time && times[i] <= view->last_time;
        picked[kept] = (uint16_t)i;
        kept += is_shown != work->takes_the_rest;
    }
    return kept;
}

static void sum_share_of_shown(void *context, size_t share)
{
    const struct summing *work = context;
    const struct view *view = work->view;
    const uint32_t *nodes = view->profile->sample_nodes.items;
    uint64_t *restrict times = work->times + share * view->profile->nodes.count;
    uint16_t picked[SAMPLES_PER_BLOCK];
    for (size_t block = share; block < sample_block_count(view); block += work->shares) {
        bool has_none = !samples_of_block(view, block, view->first_time, view->last_time).end;
        bool has_all = work->shows_all_threads && is_within(view, block);
        if (work->takes_the_rest ? has_all : has_none)
            continue;
        struct sample_range range = samples_of_block(view, block, 0, UINT32_MAX);
        if (has_all || has_none) {
            for (size_t i = range.first; i < range.end; i++)
                times[nodes[i]] += view_sample_weight(view, i);
            continue;
        }
        for (size_t j = 0, count = pick_samples(work, block, picked); j < count; j++)
            times[nodes[range.first + picked[j]]] +=
                view_sample_weight(view, range.first + picked[j]);
    }
}

uint64_t *sum_shown_samples(const struct view *view)
{
    struct summing work = {.view = view, .shows_all_threads = true};
    for (size_t i = 0; i < view->profile->threads.count; i++)
        work.shows_all_threads &= view->thread_is_shown[i];
    size_t within = 0, blocks = sample_block_count(view);
    for (size_t block = 0; block < blocks; block++)
        within += is_within(view, block);
    work.takes_the_rest = work.shows_all_threads && 2 * within > blocks;
    size_t nodes = view->profile->nodes.count;
    uint64_t *times = work.takes_the_rest && within == blocks
                          ? allocate(nodes, sizeof *times)
                          : sum_in_shares(work, sum_share_of_shown);
    for (size_t i = 0; i < nodes && work.takes_the_rest; i++)
        times[i] = view->whole_times[i] - times[i];
    return times;
}
