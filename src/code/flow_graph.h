/* A function's basic blocks, and the ways from one to another. */
#pragma once

#include "code/instructions.h"

struct block {
    uint32_t first, count;        /* its instructions */
    uint32_t first_out, first_in; /* lists of edges, which end with NONE */
    bool is_padding;              /* it only aligns what follows, and is never run */
    /* From the depth-first walk. `order` is NONE until the walk reaches the block. */
    uint32_t order, last_descendant, finish;
};

struct edge {
    uint32_t from, to, next_out, next_in;
};

struct flow_graph {
    struct instructions instructions;
    VECTOR(struct block) blocks; /* by address */
    VECTOR(struct edge) edges;
    u32_vector walked; /* blocks by `order` */
};

/*
 * Takes the instructions of all the function's pieces. The graph comes walked, from `entry` if that
 * is one of their addresses.
 */
void flow_graph_init(struct flow_graph *graph, struct instructions instructions, uint64_t entry);
void flow_graph_deinit(struct flow_graph *graph);

/* The block that has a byte at the address, or NONE. */
uint32_t flow_graph_block_at(const struct flow_graph *graph, uint64_t address);

void flow_graph_add_edge(struct flow_graph *graph, uint32_t from, uint32_t to);
/* Goes on with the walk, through the blocks that it has not reached yet. */
void flow_graph_walk(struct flow_graph *graph, uint32_t root);

static inline const struct instruction *block_last(const struct flow_graph *graph, uint32_t block)
{
    const struct block *own = &graph->blocks.items[block];
    return &graph->instructions.items[own->first + own->count - 1];
}

/* In the walk's tree. A block descends from itself. */
static inline bool descends_from(const struct block *block, const struct block *ancestor)
{
    return block->order >= ancestor->order && block->order <= ancestor->last_descendant;
}
