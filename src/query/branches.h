/*
 * The part of a call tree that a screen has room for, from callers to callees or the other way.
 * Its cost follows what is shown, where call_tree.h builds the whole.
 */
#pragma once

#include "query/view.h"

/* In depth-first order, the stacks below one follow it up to `end`. */
struct ordered_stack {
    uint32_t function, parent, end;
};

/* What a view's trees are grown from. It lasts through changes of the filters. */
struct stack_index {
    const struct view *view;
    uint32_t count;
    struct ordered_stack *stacks;
    uint32_t *own_numbers; /* that the view has for them */
    uint64_t *time_before; /* the self time of all earlier ones; there is one more of these */
};

/* `numbers` gives each function another number, to match a second view's; or it is null. */
void stack_index_init(struct stack_index *index, const struct view *view, const uint32_t *numbers);
/* After view_filter_again. */
void stack_index_update(struct stack_index *index);
void stack_index_deinit(struct stack_index *index);

/* The time with any of the marked functions on the stack. */
uint64_t time_under(const struct stack_index *index, const bool *is_marked);

struct function_time {
    uint64_t self, total; /* recursion counts once */
};

/* By function. The caller frees them. */
struct function_time *sum_functions(const struct stack_index *index, size_t function_count);

struct branch_request {
    bool goes_to_callers;
    /* The root: NONE for the whole run. In a recursion, the function's outermost call counts. */
    uint32_t function;
    bool takes_self_time; /* only that of the function, to share among its callers */
    u32_vector path;      /* of functions, from there to the branch that is wanted */

    /* As shares of that branch's time. It is itself always opened. */
    double least_shown, least_opened;
    size_t most_children, most_branches;
};

/* Each figure is for the first view, then the second. */
struct branch {
    uint32_t parent, function;
    uint64_t times[2];
    uint64_t self_times[2]; /* of the stacks that end here */
    bool is_open;           /* its children follow, but for those that are too small */
};

/* A parent comes first, and its children by most time. The first is the one that was wanted. */
struct branches {
    struct branch *items;
    size_t count, capacity;
};

/* Of one view, or of two together. All functions are numbered below `function_count`. */
struct branches grow_branches(const struct stack_index *indexes, size_t view_count,
                              size_t function_count, const struct branch_request *request);
