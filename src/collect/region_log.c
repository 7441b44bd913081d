#include "collect/region_log.h"

#define MOST_OPENERS 50000

static enum code_role role_at(const struct stack_tree *tree, size_t depth)
{
    return tree->locations.items[tree->frames.items[depth]].role;
}

void region_log_open(struct region_log *log, struct stack_tree *tree, const struct thread *thread,
                     uint64_t place, enum stack_end end)
{
    if (log->openers.count >= MOST_OPENERS)
        region_log_deinit(log);
    size_t inner = 0;
    while (inner < tree->frames.count && role_at(tree, inner) == CODE_OPENMP)
        inner++;
    tree->frames.count -= inner;
    memmove(tree->frames.items, tree->frames.items + inner,
            tree->frames.count * sizeof *tree->frames.items);
    uint32_t *index = map_slot(&log->by_place, address_key(thread->process->pid, place));
    if (*index == NONE)
        *index = vector_push(&log->openers, {.era = 0});
    stack_tree_save(tree, end, &log->openers.items[*index]);
}

/* The region's code begins where the runtime last called the program's. */
enum stack_end region_log_graft(const struct region_log *log, struct stack_tree *tree,
                                const struct thread *thread, enum stack_end end)
{
    uint64_t place = thread->waits.region_place;
    uint32_t index =
        place ? map_get(&log->by_place, address_key(thread->process->pid, place)) : NONE;
    const struct saved_stack *opener = index == NONE ? nullptr : &log->openers.items[index];
    for (size_t depth = 1; opener && opener->era == tree->era && depth < tree->frames.count;
         depth++) {
        if (role_at(tree, depth) != CODE_OPENMP || role_at(tree, depth - 1) != CODE_PROGRAM)
            continue;
        tree->frames.count = depth;
        vector_for (frame, &opener->frames)
            vector_push(&tree->frames, *frame);
        return opener->end;
    }
    return end;
}

void region_log_deinit(struct region_log *log)
{
    vector_for (opener, &log->openers)
        vector_deinit(&opener->frames);
    vector_deinit(&log->openers);
    map_deinit(&log->by_place);
}
