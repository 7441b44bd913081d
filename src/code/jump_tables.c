#include "code/jump_tables.h"

struct table_jump {
    uint32_t block;
    uint32_t hub;   /* the block whose edges serve all the jumps through this table */
    uint32_t guard; /* the directly reached block that checks its index, or NONE */
};

struct connector {
    struct flow_graph *graph;
    VECTOR(struct table_jump) jumps;
    size_t direct_count; /* of blocks that are reached without a table */
    uint32_t *joins;     /* by block: the earliest such block that it leads to, or NONE */
};

static void find_jumps(struct connector *work)
{
    struct flow_graph *graph = work->graph;
    CLEANUP(map_deinit) struct map hub_by_table = {};
    for (uint32_t i = 0; i < graph->blocks.count; i++) {
        const struct instruction *last = block_last(graph, i);
        if (last->flow != FLOW_TABLE_JUMP)
            continue;
        uint32_t *hub = map_slot(&hub_by_table, last->target);
        if (*hub == NONE || !last->target)
            *hub = i;
        bool is_guarded = i && block_last(graph, i - 1)->flow == FLOW_BRANCH &&
                          graph->blocks.items[i - 1].order != NONE;
        vector_push(&work->jumps, {i, *hub, is_guarded ? i - 1 : NONE});
    }
}

/* In the order of execution, were there no loops. NONE comes after every block. */
static bool runs_before(const struct connector *work, uint32_t block, uint32_t other)
{
    const struct block *blocks = work->graph->blocks.items;
    return block != NONE && (other == NONE || blocks[block].finish > blocks[other].finish);
}

/* Walks a case, and gives the block where it comes back to the directly reached code. */
static uint32_t walk_case(struct connector *work, uint32_t start)
{
    struct flow_graph *graph = work->graph;
    size_t first = graph->walked.count;
    flow_graph_walk(graph, start);
    uint32_t join = NONE;
    for (size_t i = first; i < graph->walked.count; i++)
        for (uint32_t edge = graph->blocks.items[graph->walked.items[i]].first_out; edge != NONE;
             edge = graph->edges.items[edge].next_out) {
            uint32_t to = graph->edges.items[edge].to;
            to = graph->blocks.items[to].order < work->direct_count ? to : work->joins[to];
            join = runs_before(work, to, join) ? to : join;
        }
    for (size_t i = first; i < graph->walked.count; i++)
        work->joins[graph->walked.items[i]] = join;
    return join;
}

static bool heads_loop(const struct flow_graph *graph, const struct block *block)
{
    for (uint32_t edge = block->first_in; edge != NONE; edge = graph->edges.items[edge].next_in)
        if (descends_from(&graph->blocks.items[graph->edges.items[edge].from], block))
            return true;
    return false;
}

/*
 * Cases follow their jump, but a compiler may move them past a later one. Given to that one, they
 * would make a loop that is not there: they then go to the last jump before their join.
 */
static const struct table_jump *jump_for(const struct connector *work, uint32_t start,
                                         uint32_t join)
{
    size_t before = vector_count_up_to(&work->jumps, block, start - 1);
    const struct table_jump *nearest = &work->jumps.items[start && before ? before - 1 : 0];
    if (work->jumps.count == 1 || nearest->guard == NONE ||
        runs_before(work, nearest->guard, join) ||
        heads_loop(work->graph, &work->graph->blocks.items[join]))
        return nearest;
    const struct table_jump *latest = nullptr;
    vector_for (jump, &work->jumps)
        if (runs_before(work, jump->guard, join) &&
            (!latest || runs_before(work, latest->guard, jump->guard)))
            latest = jump;
    return latest ?: nearest;
}

void connect_jump_tables(struct flow_graph *graph)
{
    AUTO_FREE uint32_t *joins = allocate_indexes(graph->blocks.count);
    struct connector work = {graph, .direct_count = graph->walked.count, .joins = joins};
    find_jumps(&work);
    /* A case that starts with a loop has a way in, from itself. The plain ones go first. */
    for (int round = 0; round < 2 && work.jumps.count; round++)
        for (uint32_t i = 0; i < graph->blocks.count; i++) {
            const struct block *block = &graph->blocks.items[i];
            if (block->order == NONE && !block->is_padding && (round || block->first_in == NONE))
                flow_graph_add_edge(graph, jump_for(&work, i, walk_case(&work, i))->hub, i);
        }
    vector_for (jump, &work.jumps)
        if (jump->hub != jump->block)
            flow_graph_add_edge(graph, jump->block, jump->hub);
    vector_deinit(&work.jumps);
}
