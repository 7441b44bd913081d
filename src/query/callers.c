#include "query/callers.h"

/* Self time always adds up. Total time does only at the outermost of a recursion's calls. */
static void add_call(struct call_edge *edge, const struct tree_node *node, uint32_t *on_stack)
{
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the map has its edge
    edge->self_time += node->self_time;
    if (!(*on_stack)++)
        edge->total_time += node->total_time;
}

void call_graph_init(struct call_graph *graph, const struct view *view)
{
    *graph = (struct call_graph){};
    for (uint32_t i = 0; i < view->functions.count; i++)
        vector_push(&graph->functions, {.caller = NONE, .callee = i});
    CLEANUP(call_tree_deinit) struct call_tree tree;
    call_tree_init(&tree, view);

    CLEANUP(map_deinit) struct map edge_by_functions = {};
    AUTO_FREE uint32_t *function_depths = allocate(view->functions.count, sizeof(uint32_t));
    AUTO_VECTOR u32_vector edge_depths = {};
    AUTO_VECTOR u32_vector path = {};
    for (uint32_t i = TREE_ROOT; (i = call_tree_next(&tree, i, true)) != NONE;) {
        const struct tree_node *node = &tree.nodes.items[i];
        while (path.count && path.count >= node->depth) {
            uint32_t left = path.items[--path.count];
            edge_depths.items[left]--;
            function_depths[graph->edges.items[left].callee]--;
        }
        uint32_t caller = tree.nodes.items[node->parent].function;
        uint32_t *edge = map_slot(&edge_by_functions, pair_key(caller, node->function));
        if (*edge == NONE) {
            *edge = vector_push(&graph->edges, {.caller = caller, .callee = node->function});
            vector_push(&edge_depths, 0);
        }
        add_call(&graph->edges.items[*edge], node, &edge_depths.items[*edge]);
        add_call(&graph->functions.items[node->function], node, &function_depths[node->function]);
        vector_push(&path, *edge);
    }
}

void call_graph_deinit(struct call_graph *graph)
{
    vector_deinit(&graph->functions);
    vector_deinit(&graph->edges);
}
