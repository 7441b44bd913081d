/* For each function, who calls it and whom it calls. Recursion counts once. */
#pragma once

#include "query/call_tree.h"

/* Time in the callee, and below it. */
struct call_edge {
    uint32_t caller, callee; /* the caller of a stack's first function is NONE */
    uint64_t self_time, total_time;
};

struct call_edges {
    struct call_edge *items;
    size_t count, capacity;
};

struct call_graph {
    struct call_edges functions; /* by function, which is the callee */
    struct call_edges edges;
};

void call_graph_init(struct call_graph *graph, const struct view *view);
void call_graph_deinit(struct call_graph *graph);
