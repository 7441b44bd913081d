#include "query/view.h"

#include "query/keys.h"
#include "query/loop_frames.h"
#include "query/runtime.h"
#include "query/sample_sums.h"

struct frame_range {
    uint32_t first, count; /* outermost first; with a count of 0, `first` stands in for them */
};

static void add_functions(struct view *view)
{
    const struct profile *profile = view->profile;
    vector_for (each, &profile->functions)
        vector_push(&view->functions,
                    {profile_text(profile, each->name), profile_text(profile, each->full_name),
                     profile_text(profile, each->mangled_name),
                     profile_text(profile, each->other_names), profile_text(profile, each->label),
                     each->module, each->file, each->line, each->kind, each->start});
}

static struct frame_range add_frames(struct view *view, uint32_t location)
{
    const struct profile *profile = view->profile;
    struct frame_range range = {.first = (uint32_t)view->frames.count};
    for (uint32_t id = profile->locations.items[location].frame; id != NONE;) {
        const struct profile_frame *frame = &profile->frames.items[id];
        id = frame->host;
        if (id == NONE || !view->options->folds_inlined)
            vector_push(&view->frames,
                        {frame->function, frame->file, frame->line, location, id != NONE});
    }
    range.count = (uint32_t)view->frames.count - range.first;
    for (struct view_frame *low = view->frames.items + range.first,
                           *high = &vector_last(&view->frames);
         low < high; low++, high--) {
        struct view_frame swapped = *low;
        *low = *high;
        *high = swapped;
    }
    if (view->options->loop_mode != LOOPS_HIDDEN)
        range.count = add_loop_frames(view, range.first);
    return range;
}

/* What the nodes below one need to know of it. */
struct node_state {
    uint32_t stack; /* NONE until a frame is kept */
    bool is_in_system;
};

static void add_stacks(struct view *view)
{
    const struct profile *profile = view->profile;
    AUTO_FREE struct frame_range *ranges = allocate(profile->locations.count, sizeof *ranges);
    for (uint32_t i = 0; i < profile->locations.count; i++)
        ranges[i] = add_frames(view, i);
    AUTO_FREE bool *is_system = allocate(profile->modules.count, sizeof *is_system);
    enum stack_mode mode = view->options->stack_mode;
    for (size_t i = 0; i < profile->modules.count && mode != STACKS_ALL; i++)
        is_system[i] = is_system_module(profile, &profile->modules.items[i]);

    AUTO_FREE struct node_state *states = allocate(profile->nodes.count, sizeof *states);
    states[STACK_WHOLE] = (struct node_state){NONE, true};
    vector_reserve(&view->stacks, 2 * profile->nodes.count);
    for (size_t i = 1; i < profile->nodes.count; i++) {
        const struct profile_node *node = &profile->nodes.items[i];
        struct node_state above = states[node->parent == NONE ? STACK_WHOLE : node->parent];
        struct frame_range range = ranges[node->location];
        bool in_system =
            mode != STACKS_ALL &&
            is_system[view_function_of(view, &view->frames.items[range.first])->module];
        uint32_t kept = !in_system
                            ? range.count
                            : range.count && mode == STACKS_USER_PLUS_ONE && !above.is_in_system;
        states[i] = (struct node_state){above.stack, in_system};
        for (uint32_t j = 0; j < kept; j++)
            states[i].stack = vector_push(&view->stacks, {states[i].stack, range.first + j});
        /* With no user's frame to charge, the time stays where it is. */
        view->unfiltered_stack_of_node[i] = states[i].stack != NONE
                                                ? states[i].stack
                                                : vector_push(&view->stacks, {NONE, range.first});
    }
}

static bool passes_filters(const struct view *view, struct subject subject)
{
    const struct view_options *options = view->options;
    vector_for (filter, &options->filters) {
        if (filter->key->is_of_thread != (subject.frame == nullptr))
            continue;
        bool matches = false;
        vector_for (other, &options->filters)
            if (is_alternative(filter, other))
                matches |= key_matches(other->key, subject, other->value);
        if (matches == filter->excludes)
            return false;
    }
    return true;
}

bool filters_frames(const struct view_options *options)
{
    bool has_any = false;
    vector_for (filter, &options->filters)
        has_any |= !filter->key->is_of_thread;
    return has_any;
}

static void apply_filters(struct view *view)
{
    const struct profile *profile = view->profile;
    const struct view_options *options = view->options;
    uint64_t unit = profile->run.time_unit;
    view->first_time = (uint32_t)MIN((options->begin_time + unit - 1) / unit, UINT32_MAX);
    view->last_time = (uint32_t)MIN((options->end_time - 1) / unit, UINT32_MAX);
    for (uint32_t i = 0; i < profile->threads.count; i++)
        view->thread_is_shown[i] = passes_filters(view, (struct subject){view, nullptr, i});
    memcpy(view->stack_of_node, view->unfiltered_stack_of_node,
           profile->nodes.count * sizeof *view->stack_of_node);
    if (!filters_frames(options))
        return;
    AUTO_FREE bool *frame_is_shown = allocate(view->frames.count, sizeof *frame_is_shown);
    for (size_t i = 0; i < view->frames.count; i++)
        frame_is_shown[i] =
            passes_filters(view, (struct subject){view, &view->frames.items[i], NONE});
    for (size_t i = 1; i < profile->nodes.count; i++)
        if (!frame_is_shown[view->stacks.items[view->stack_of_node[i]].frame])
            view->stack_of_node[i] = NONE;
}

static void sum_stacks(struct view *view)
{
    AUTO_FREE uint64_t *node_times = sum_shown_samples(view);
    memset(view->self_times, 0, view->stacks.count * sizeof *view->self_times);
    uint64_t total = 0;
    for (size_t i = 0; i < view->profile->nodes.count; i++) {
        if (view->stack_of_node[i] == NONE)
            node_times[i] = 0;
        else
            view->self_times[view->stack_of_node[i]] += node_times[i];
        total += node_times[i];
    }
    view->total_time = total;
    if (view->options->loop_mode == LOOPS_HIDDEN)
        return;
    vector_for (loop, &view->loops.loops)
        memset(loop->times, 0, sizeof loop->times);
    sum_loop_operations(view, node_times);
}

void view_filter_again(struct view *view)
{
    apply_filters(view);
    sum_stacks(view);
}

size_t view_sample_shares(const struct view *view, size_t sums)
{
    return sample_shares(view->profile->sample_nodes.count, sums);
}

void view_init(struct view *view, const struct profile *profile, const struct view_options *options)
{
    *view = (struct view){
        .profile = profile,
        .options = options,
        .unfiltered_stack_of_node = allocate_indexes(profile->nodes.count),
        .stack_of_node = allocate(profile->nodes.count, sizeof(uint32_t)),
        .thread_is_shown = allocate(profile->threads.count, sizeof(bool)),
    };
    add_functions(view);
    if (options->loop_mode != LOOPS_HIDDEN)
        add_loop_functions(view);
    add_stacks(view);
    view->activities = classify_stacks(view);
    view->self_times = allocate(view->stacks.count, sizeof *view->self_times);
    sample_totals_init(&view->totals, profile, options->counts_samples);
    for (size_t i = 0; i < profile->nodes.count; i++)
        view->unfiltered_time += view->totals.times[i];
    view_filter_again(view);
}

void view_deinit(struct view *view)
{
    vector_deinit(&view->functions);
    vector_deinit(&view->frames);
    vector_deinit(&view->stacks);
    free(view->unfiltered_stack_of_node);
    sample_totals_deinit(&view->totals);
    free(view->activities);
    free(view->stack_of_node);
    free(view->thread_is_shown);
    free(view->self_times);
    found_loops_deinit(&view->loops);
    string_vector_deinit(&view->notices);
    arena_deinit(&view->strings);
    *view = (struct view){};
}

uint64_t *view_total_times(const struct view *view)
{
    uint64_t *totals = allocate(view->stacks.count, sizeof *totals);
    for (size_t i = view->stacks.count; i--;) {
        totals[i] += view->self_times[i];
        if (view->stacks.items[i].parent != NONE)
            totals[view->stacks.items[i].parent] += totals[i];
    }
    return totals;
}
