/*
 * Havlak's method. Where a header dominates its loop it finds the natural loops, and unlike a
 * search by dominators it also finds those with several entries. Inner loops are found first, and
 * each then counts as one block: its header.
 */
#include "code/loop_nest.h"

struct search {
    const struct flow_graph *graph;
    struct loop_nest *nest;
    uint32_t *merged_into;        /* by block; NONE while it stands for itself */
    uint32_t *first_in, *next_in; /* the edges into each block, or into its loop */
    u32_vector body;              /* members whose edges are yet to be followed */
};

static uint32_t standing_for(struct search *search, uint32_t block)
{
    uint32_t top = block;
    while (search->merged_into[top] != NONE)
        top = search->merged_into[top];
    while (block != top) {
        uint32_t next = search->merged_into[block];
        search->merged_into[block] = top;
        block = next;
    }
    return top;
}

static void add_member(struct search *search, uint32_t header, uint32_t member)
{
    struct loop_nest *nest = search->nest;
    uint32_t *own = nest->loop_of_block;
    if (own[header] == NONE)
        own[header] = vector_push(&nest->loops, {header, NONE});
    if (member == header)
        return;
    if (own[member] == NONE)
        own[member] = own[header];
    else
        nest->loops.items[own[member]].parent = own[header];
    search->merged_into[member] = header;
    vector_push(&search->body, member);
}

/* Goes backward from the edges that return to the header. Edges from outside become its own. */
static void gather_loop(struct search *search, uint32_t header)
{
    const struct block *blocks = search->graph->blocks.items;
    uint32_t entries = NONE;
    vector_push(&search->body, header);
    while (search->body.count) {
        uint32_t member = search->body.items[--search->body.count];
        for (uint32_t edge = search->first_in[member], next; edge != NONE; edge = next) {
            next = search->next_in[edge];
            uint32_t from = standing_for(search, search->graph->edges.items[edge].from);
            if (descends_from(&blocks[from], &blocks[header])) {
                add_member(search, header, from);
            } else {
                search->next_in[edge] = entries;
                entries = edge;
            }
        }
    }
    search->first_in[header] = entries;
}

void loop_nest_init(struct loop_nest *nest, const struct flow_graph *graph)
{
    *nest = (struct loop_nest){.loop_of_block = allocate_indexes(graph->blocks.count)};
    AUTO_FREE uint32_t *merged_into = allocate_indexes(graph->blocks.count);
    AUTO_FREE uint32_t *first_in = allocate_indexes(graph->blocks.count);
    AUTO_FREE uint32_t *next_in = allocate_indexes(graph->edges.count);
    for (size_t i = 0; i < graph->blocks.count; i++)
        first_in[i] = graph->blocks.items[i].first_in;
    for (size_t i = 0; i < graph->edges.count; i++)
        next_in[i] = graph->edges.items[i].next_in;
    struct search search = {graph, nest, merged_into, first_in, next_in, {}};
    for (size_t i = graph->walked.count; i--;)
        gather_loop(&search, graph->walked.items[i]);
    vector_deinit(&search.body);
}

uint32_t loop_of_edge(const struct loop_nest *nest, const struct edge *edge)
{
    uint32_t from = nest->loop_of_block[edge->from], to = nest->loop_of_block[edge->to];
    while (from != to) {
        uint32_t *inner = from < to ? &from : &to;
        *inner = nest->loops.items[*inner].parent;
    }
    return from;
}

void loop_nest_deinit(struct loop_nest *nest)
{
    vector_deinit(&nest->loops);
    free(nest->loop_of_block);
    nest->loop_of_block = nullptr;
}
