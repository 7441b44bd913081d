/* The view's stacks merged by function: the top-down answer. */
#pragma once

#include "query/view.h"

#define TREE_ROOT 0

/* A parent comes before its children. The root stands for the whole run, and has no function. */
struct tree_node {
    uint32_t parent, function, depth;
    uint32_t first_child, next_sibling; /* most time first; NONE at the end */
    uint64_t self_time, total_time;
};

struct call_tree {
    VECTOR(struct tree_node) nodes; /* all but the root have time */
    uint32_t *node_of_stack;        /* NONE for a stack with no time */
};

void call_tree_init(struct call_tree *tree, const struct view *view);
void call_tree_deinit(struct call_tree *tree);

/* The next node in depth-first order, or NONE. Without `descend`, its children are passed over. */
uint32_t call_tree_next(const struct call_tree *tree, uint32_t node, bool descend);
