#include "query/loop_frames.h"

#include <inttypes.h>

/* Each module has a function for each of these. */
static const char *const stand_ins[] = {"[Outside any loop]", "[Loops unknown]"};

static const char *loop_name(struct view *view, const struct found_loop *loop, const char *host)
{
    return loop->line
               ? arena_format(&view->strings, "[Loop at line %u in %s]", loop->line, host)
               : arena_format(&view->strings, "[Loop@0x%" PRIx64 " in %s]", loop->start, host);
}

/* A compiler makes several loops of one: a vector body and its remainder, or inlined copies. */
static void tell_copies_apart(struct view *view)
{
    CLEANUP(intern_table_deinit) struct intern_table labels = {};
    CLEANUP(map_deinit) struct map repeats = {};
    struct view_function *loops = view->functions.items + view->profile->functions.count;
    for (size_t i = 0; i < view->loops.loops.count; i++)
        ++*map_slot(&repeats, pair_key(loops[i].module, intern_string(&labels, loops[i].label)));
    for (size_t i = 0; i < view->loops.loops.count; i++)
        if (map_get(&repeats, pair_key(loops[i].module, intern_string(&labels, loops[i].label))))
            loops[i].label =
                arena_format(&view->strings, "%s@0x%" PRIx64, loops[i].label, loops[i].start);
}

void add_loop_functions(struct view *view)
{
    found_loops_init(&view->loops, view->profile, view->options->folds_inlined, &view->notices);
    vector_for (loop, &view->loops.loops) {
        struct view_function host = view->functions.items[loop->function];
        vector_push(&view->functions,
                    {loop_name(view, loop, host.name), loop_name(view, loop, host.full_name),
                     loop_name(view, loop, host.mangled_name), "",
                     loop_name(view, loop, host.label), host.module, loop->file, loop->line,
                     host.kind, loop->start});
    }
    tell_copies_apart(view);
    for (uint32_t module = 0; module < view->profile->modules.count; module++)
        for (size_t i = 0; i < COUNT_OF(stand_ins) && view->options->loop_mode == LOOPS_ONLY; i++)
            vector_push(&view->functions, {stand_ins[i], stand_ins[i], stand_ins[i], "",
                                           stand_ins[i], module, .kind = FUNCTION_NAMED});
}

/* The frame that the loop comes after. Code of a caller may have been moved into the loop. */
static size_t host_of(const struct found_loop *loop, const struct view_frame *frames, size_t count)
{
    size_t depth = MIN(loop->inline_depth, count - 1);
    while (depth && frames[depth].function != loop->function)
        depth--;
    return depth;
}

static void push_frame(struct view *view, uint32_t first, struct view_frame frame, size_t function)
{
    frame.function = (uint32_t)function;
    frame.is_inlined = view->frames.count > first;
    vector_push(&view->frames, frame);
}

uint32_t add_loop_frames(struct view *view, uint32_t first)
{
    size_t count = view->frames.count - first, first_loop = view->profile->functions.count;
    const struct view_function *outermost = view_function_of(view, &view->frames.items[first]);
    if (outermost->kind >= FUNCTION_TRUNCATED)
        return (uint32_t)count;
    AUTO_FREE struct view_frame *frames = allocate(count, sizeof *frames);
    memcpy(frames, view->frames.items + first, count * sizeof *frames);
    view->frames.count = first;

    const struct found_loop *loops = view->loops.loops.items;
    uint32_t innermost = view->loops.of_location[frames->location].loop;
    AUTO_VECTOR u32_vector nest = {};
    for (uint32_t loop = innermost; loop < LOOPS_UNKNOWN; loop = loops[loop].parent)
        vector_push(&nest, loop);
    bool shows_functions = view->options->loop_mode == LOOPS_AND_FUNCTIONS;
    for (size_t i = 0; i < count; i++) {
        if (shows_functions)
            push_frame(view, first, frames[i], frames[i].function);
        while (nest.count && host_of(&loops[vector_last(&nest)], frames, count) <= i)
            push_frame(view, first, frames[i], first_loop + nest.items[--nest.count]);
    }
    uint32_t shown = (uint32_t)view->frames.count - first;
    if (!shown)
        push_frame(view, first, frames[count - 1],
                   first_loop + view->loops.loops.count + outermost->module * COUNT_OF(stand_ins) +
                       (innermost == LOOPS_UNKNOWN));
    return shown;
}

void sum_loop_operations(struct view *view, const uint64_t *node_times)
{
    const struct profile *profile = view->profile;
    for (size_t i = 1; i < profile->nodes.count; i++) {
        struct location_loop own = view->loops.of_location[profile->nodes.items[i].location];
        if (own.loop < LOOPS_UNKNOWN)
            view->loops.loops.items[own.loop].times[own.operation] += node_times[i];
    }
}
