/*
 * A profile as a query wants to see it: its stacks with inlined calls, loops and system frames
 * shown or folded away, and its samples narrowed by filters. Every report starts from one.
 */
#pragma once

#include "base/arena.h"
#include "profile/sample_totals.h"
#include "query/loops.h"
#include "query/value.h"

enum stack_mode {
    STACKS_ALL,
    STACKS_USER_PLUS_ONE, /* of a run of system frames, only the first */
    STACKS_USER_ONLY,
};

enum loop_mode {
    LOOPS_HIDDEN,
    LOOPS_AND_FUNCTIONS,
    LOOPS_ONLY,
};

struct group_key;

struct filter {
    const struct group_key *key;
    const char *value;
    bool excludes;
};

/* Zeroed shows everything. */
struct view_options {
    bool folds_inlined;
    bool counts_samples; /* every "time" is then a number of samples */
    enum stack_mode stack_mode;
    enum loop_mode loop_mode;
    VECTOR(struct filter) filters;
    uint64_t begin_time, end_time; /* an end of 0 is the end of the run */
};

bool filters_frames(const struct view_options *options);

struct view_function {
    const char *name, *full_name, *mangled_name, *other_names, *label;
    uint32_t module, file, line;
    enum function_kind kind;
    uint64_t start;
};

struct view_frame {
    uint32_t function, file, line;
    uint32_t location;
    bool is_inlined;
};

/* A frame and all its callers. A parent comes first; a root's is NONE. */
struct view_stack {
    uint32_t parent, frame;
};

struct view {
    const struct profile *profile;
    const struct view_options *options;
    VECTOR(struct view_function) functions; /* the profile's, then one for each loop, then others */
    VECTOR(struct view_frame) frames;
    VECTOR(struct view_stack) stacks;

    /* What no filter changes. */
    uint32_t *unfiltered_stack_of_node;
    uint8_t *activities; /* by stack: see runtime.h */
    struct sample_totals totals;

    /* The samples that pass the filters. */
    uint32_t *stack_of_node; /* NONE if its samples are filtered out */
    bool *thread_is_shown;
    uint32_t first_time, last_time; /* in the profile's unit */
    uint64_t *self_times;           /* by stack */
    uint64_t total_time, unfiltered_time;

    const struct lane_grid *grid; /* if a caller has one, it speeds up grouping by threads */

    struct found_loops loops;
    string_vector notices; /* of what could not be shown as asked */
    struct arena strings;
};

void view_init(struct view *view, const struct profile *profile,
               const struct view_options *options);
void view_deinit(struct view *view);
/* After a change to the filters or the times in its options, and to nothing else there. */
void view_filter_again(struct view *view);

/* The sample's stack, or NONE if it is filtered out. */
static inline uint32_t view_sample_stack(const struct view *view, size_t sample)
{
    const struct profile *profile = view->profile;
    uint32_t time = profile->sample_times.items[sample];
    if (time < view->first_time || time > view->last_time ||
        !view->thread_is_shown[profile->sample_threads.items[sample]])
        return NONE;
    return view->stack_of_node[profile->sample_nodes.items[sample]];
}

static inline uint32_t view_sample_weight(const struct view *view, size_t sample)
{
    const struct profile *profile = view->profile;
    return view->options->counts_samples ? sample < profile->run.sample_count
                                         : profile->sample_weights.items[sample];
}

static inline const struct view_frame *view_leaf(const struct view *view, uint32_t stack)
{
    return &view->frames.items[view->stacks.items[stack].frame];
}

static inline const struct view_function *view_function_of(const struct view *view,
                                                           const struct view_frame *frame)
{
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a profile with stacks has frames
    return &view->functions.items[frame->function];
}

/* null for a function that is no loop. */
static inline const struct found_loop *view_loop(const struct view *view, uint32_t function)
{
    size_t index = function - view->profile->functions.count;
    return index < view->loops.loops.count ? &view->loops.loops.items[index] : nullptr;
}

/* Among how many threads to share the samples, if each needs that many sums of its own. */
size_t view_sample_shares(const struct view *view, size_t sums);

/* By stack: its own time and that of all that it calls. The caller frees it. */
uint64_t *view_total_times(const struct view *view);

/* The part of a span that passes the view's time filter, from 0 to 1. */
static inline double shown_share(const struct view *view, uint64_t time, uint64_t span)
{
    uint64_t begin = view->options->begin_time, end = view->options->end_time ?: UINT64_MAX;
    if (!span)
        return time >= begin && time < end;
    return share_of(subtract_or_zero(MIN(time + span, end), MAX(time, begin)), span);
}

static inline uint64_t shown_time(const struct view *view, uint64_t time, uint64_t span,
                                  uint64_t amount)
{
    return (uint64_t)(shown_share(view, time, span) * (double)amount);
}

/* Where the time filter ends, or else the run. */
static inline uint64_t view_end_time(const struct view *view)
{
    return MIN(view->options->end_time ?: UINT64_MAX, view->profile->run.progress.time);
}
