#include "query/sample_sums.h"

#include "base/parallel.h"

#define SAMPLES_PER_GLANCE 32

/* A stage that is mostly shown is taken whole, and its other samples are then taken away. */
struct chore {
    size_t block;
    bool takes_away;
};

struct summing {
    const struct view *view;
    bool shows_all_threads;
    uint32_t first_thread, last_thread; /* that are shown */
    VECTOR(struct chore) chores;
    size_t shares;
    uint64_t *times; /* for each share, by node */
};

static bool is_within(const struct view *view, size_t block)
{
    return view->totals.blocks[block].earliest >= view->first_time &&
           view->totals.blocks[block].latest <= view->last_time;
}

/* The compiler makes vector code of it, so a filter on a few threads is quick. */
static bool has_thread_in_range(const struct summing *work, const uint32_t *threads)
{
    uint32_t first = work->first_thread, span = work->last_thread - first, found = 0;
    for (size_t i = 0; i < SAMPLES_PER_GLANCE; i++)
        found |= threads[i] - first <= span;
    return found;
}

/* Picks first and adds after, since a branch on each sample would often be mispredicted. */
static size_t pick_samples(const struct summing *work, struct chore chore, uint16_t *picked)
{
    const struct view view = *work->view;
    size_t first = chore.block * SAMPLES_PER_BLOCK, kept = 0;
    size_t count = MIN(SAMPLES_PER_BLOCK, view.profile->sample_nodes.count - first);
    const uint32_t *times = view.profile->sample_times.items + first;
    const uint32_t *threads = view.profile->sample_threads.items + first;
    bool needs_time = !is_within(&view, chore.block);
    for (size_t start = 0; start < count; start += SAMPLES_PER_GLANCE) {
        size_t end = MIN(start + SAMPLES_PER_GLANCE, count);
        if (end - start == SAMPLES_PER_GLANCE && !has_thread_in_range(work, threads + start))
            continue;
        for (size_t i = start; i < end; i++) {
            bool is_shown = view.thread_is_shown[threads[i]];
            if (needs_time)
                is_shown &= times[i] >= view.first_time && times[i] <= view.last_time;
            picked[kept] = (uint16_t)i;
            kept += is_shown != chore.takes_away;
        }
    }
    return kept;
}

static void sum_share(void *context, size_t share)
{
    const struct summing *work = context;
    const struct view *view = work->view;
    uint64_t *restrict times = work->times + share * view->profile->nodes.count;
    uint16_t picked[SAMPLES_PER_BLOCK];
    for (size_t at = share; at < work->chores.count; at += work->shares) {
        struct chore chore = work->chores.items[at];
        size_t first = chore.block * SAMPLES_PER_BLOCK, count = pick_samples(work, chore, picked);
        const uint32_t *nodes = view->profile->sample_nodes.items + first;
        for (size_t i = 0; i < count; i++) {
            __builtin_prefetch(&times[nodes[picked[MIN(i + SAMPLES_AHEAD, count - 1)]]], 1);
            uint64_t weight = view_sample_weight(view, first + picked[i]);
            times[nodes[picked[i]]] += chore.takes_away ? -weight : weight;
        }
    }
}

/* Gives whether it is to be taken whole. */
static bool plan_stage(struct summing *work, size_t stage)
{
    const struct view *view = work->view;
    size_t first = stage_start(&view->totals, stage), end = stage_start(&view->totals, stage + 1);
    size_t within = 0;
    for (size_t block = first; block < end; block++)
        within += is_within(view, block);
    bool is_taken = work->shows_all_threads && 2 * within > end - first;
    for (size_t block = first; block < end; block++)
        if (is_taken ? !is_within(view, block)
                     : samples_of_block(view, block, view->first_time, view->last_time).end > 0)
            vector_push(&work->chores, {block, is_taken});
    return is_taken;
}

uint64_t *sum_shown_samples(const struct view *view)
{
    struct summing work = {.view = view, .shows_all_threads = true, .first_thread = NONE};
    for (uint32_t i = 0; i < view->profile->threads.count; i++) {
        work.shows_all_threads &= view->thread_is_shown[i];
        if (view->thread_is_shown[i]) {
            work.first_thread = MIN(work.first_thread, i);
            work.last_thread = i;
        }
    }
    size_t nodes = view->profile->nodes.count, stages = view->totals.stage_count;
    AUTO_FREE bool *is_taken = allocate(stages + 1, sizeof *is_taken);
    for (size_t stage = 0; stage < stages; stage++)
        is_taken[stage] = plan_stage(&work, stage);

    work.shares = sample_shares(work.chores.count * SAMPLES_PER_BLOCK, nodes / 2);
    uint64_t *times = work.times = allocate(work.shares * nodes, sizeof *times);
    parallel_for(work.shares, sum_share, &work);
    vector_deinit(&work.chores);
    for (size_t share = 1; share < work.shares; share++)
        for (size_t i = 0; i < nodes; i++)
            times[i] += times[share * nodes + i];
    for (size_t stage = 0; stage < stages; stage++) {
        const uint64_t *so_far = view->totals.stage_times + stage * nodes;
        for (size_t i = 0; i < nodes && is_taken[stage] != is_taken[stage + 1]; i++)
            times[i] += is_taken[stage] ? so_far[i] : -so_far[i];
    }
    return times;
}
