/* Records OpenMP's parallel regions, and hangs their threads' stacks from the code that opened
 * them. */
#pragma once

#include "collect/stacks.h"
#include "result/row_buffer.h"

/* Zeroed is empty. */
struct region_log {
    VECTOR(struct saved_stack) openers; /* the last that was told of each region */
    struct map by_place;                /* by process and place */
};

/* The tree has the opening thread's stack at hand. */
void region_log_open(struct region_log *log, struct stack_tree *tree, const struct thread *thread,
                     uint64_t place, enum stack_end end);
/* Changes the stack at hand, if the thread is working in a region. Gives its new end. */
enum stack_end region_log_graft(const struct region_log *log, struct stack_tree *tree,
                                const struct thread *thread, enum stack_end end);
void region_log_deinit(struct region_log *log);
