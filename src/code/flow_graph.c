#include "code/flow_graph.h"

#include "code/jump_tables.h"

uint32_t flow_graph_block_at(const struct flow_graph *graph, uint64_t address)
{
    uint32_t instruction = instructions_find(&graph->instructions, address);
    return instruction == NONE
               ? NONE
               : (uint32_t)vector_count_up_to(&graph->blocks, first, instruction) - 1;
}

void flow_graph_add_edge(struct flow_graph *graph, uint32_t from, uint32_t to)
{
    struct block *source = &graph->blocks.items[from], *target = &graph->blocks.items[to];
    source->first_out = target->first_in =
        vector_push(&graph->edges, {from, to, source->first_out, target->first_in});
}

void flow_graph_walk(struct flow_graph *graph, uint32_t root)
{
    struct step {
        uint32_t block, edge;
    };
    AUTO_VECTOR VECTOR(struct step) path = {};
    struct block *blocks = graph->blocks.items;
    uint32_t finished = (uint32_t)graph->walked.count;
    for (uint32_t next = root;;) {
        if (blocks[next].order == NONE) {
            blocks[next].order = vector_push(&graph->walked, next);
            vector_push(&path, {next, blocks[next].first_out});
        }
        while (path.count && vector_last(&path).edge == NONE) {
            struct block *done = &blocks[path.items[--path.count].block];
            done->last_descendant = (uint32_t)graph->walked.count - 1;
            done->finish = finished++;
        }
        if (!path.count)
            return;
        const struct edge *edge = &graph->edges.items[vector_last(&path).edge];
        vector_last(&path).edge = edge->next_out;
        next = edge->to;
    }
}

static bool starts_piece(const struct instructions *list, size_t index)
{
    return !index || index == list->count ||
           instruction_end(&list->items[index - 1]) != list->items[index].address;
}

static void add_blocks(struct flow_graph *graph)
{
    const struct instructions *list = &graph->instructions;
    AUTO_FREE bool *is_target = allocate(list->count, sizeof *is_target);
    vector_for (each, list) {
        uint32_t target = has_direct_target(each) ? instructions_find(list, each->target) : NONE;
        if (target != NONE)
            is_target[target] = true;
    }
    bool in_padding = false;
    for (uint32_t i = 0; i < list->count; i++) {
        bool is_entered = is_target[i] || starts_piece(list, i), was_in_padding = in_padding;
        enum flow before = i ? list->items[i - 1].flow : FLOW_END;
        in_padding = list->items[i].flow == FLOW_PADDING && !is_entered &&
                     (was_in_padding || before >= FLOW_JUMP);
        if (is_entered || before >= FLOW_BRANCH || in_padding != was_in_padding)
            vector_push(&graph->blocks, {i, 0, NONE, NONE, in_padding, .order = NONE});
        vector_last(&graph->blocks).count++;
    }
}

static void add_direct_edges(struct flow_graph *graph)
{
    for (uint32_t i = 0; i < graph->blocks.count; i++) {
        const struct block *block = &graph->blocks.items[i];
        const struct instruction *last = block_last(graph, i);
        uint32_t target = has_direct_target(last) ? flow_graph_block_at(graph, last->target) : NONE;
        if (target != NONE)
            flow_graph_add_edge(graph, i, target);
        if (last->flow < FLOW_JUMP && !block->is_padding &&
            !starts_piece(&graph->instructions, block->first + block->count))
            flow_graph_add_edge(graph, i, i + 1);
    }
}

static void walk_afresh(struct flow_graph *graph, uint64_t entry)
{
    graph->walked.count = 0;
    vector_for (block, &graph->blocks)
        block->order = NONE;
    uint32_t first = flow_graph_block_at(graph, entry);
    if (first != NONE)
        flow_graph_walk(graph, first);
    for (uint32_t i = 0; i < graph->blocks.count; i++)
        if (starts_piece(&graph->instructions, graph->blocks.items[i].first))
            flow_graph_walk(graph, i);
}

void flow_graph_init(struct flow_graph *graph, struct instructions instructions, uint64_t entry)
{
    *graph = (struct flow_graph){.instructions = instructions};
    add_blocks(graph);
    add_direct_edges(graph);
    walk_afresh(graph, entry);
    connect_jump_tables(graph);
    walk_afresh(graph, entry);
    /* What is left is entered from outside, as exception handlers are. */
    for (uint32_t i = 0; i < graph->blocks.count; i++)
        flow_graph_walk(graph, i);
}

void flow_graph_deinit(struct flow_graph *graph)
{
    vector_deinit(&graph->instructions);
    vector_deinit(&graph->blocks);
    vector_deinit(&graph->edges);
    vector_deinit(&graph->walked);
}
