/* The loops of a flow graph, and how they nest. */
#pragma once

#include "code/flow_graph.h"

struct loop {
    uint32_t header; /* the block where it is entered; one of them, if there are several */
    uint32_t parent; /* a later loop, or NONE */
};

struct loop_nest {
    VECTOR(struct loop) loops;
    uint32_t *loop_of_block; /* the innermost, or NONE */
};

void loop_nest_init(struct loop_nest *nest, const struct flow_graph *graph);
/* The innermost loop that holds both ends of the edge, or NONE. */
uint32_t loop_of_edge(const struct loop_nest *nest, const struct edge *edge);
void loop_nest_deinit(struct loop_nest *nest);
