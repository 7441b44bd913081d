#include "query/call_tree.h"

static void merge_stacks(struct call_tree *tree, const struct view *view)
{
    AUTO_FREE uint64_t *totals = view_total_times(view);
    CLEANUP(map_deinit) struct map later_children = {};
    vector_push(&tree->nodes, {NONE, NONE, 0, NONE, NONE, 0, view->total_time});
    for (uint32_t i = 0; i < view->stacks.count; i++) {
        if (!totals[i])
            continue;
        uint32_t above = view->stacks.items[i].parent, function = view_leaf(view, i)->function;
        uint32_t parent = above == NONE ? TREE_ROOT : tree->node_of_stack[above];
        /* Most nodes have one child, which then needs no hash lookup. */
        uint32_t *slot = &tree->nodes.items[parent].first_child;
        if (*slot != NONE && tree->nodes.items[*slot].function != function)
            slot = map_slot(&later_children, pair_key(parent, function));
        uint32_t node = *slot;
        if (node == NONE) {
            node = *slot = (uint32_t)tree->nodes.count;
            vector_push(&tree->nodes,
                        {parent, function, tree->nodes.items[parent].depth + 1, NONE, NONE, 0, 0});
        }
        tree->node_of_stack[i] = node;
        tree->nodes.items[node].self_time += view->self_times[i];
        tree->nodes.items[node].total_time += totals[i];
    }
}

struct ranked_child {
    uint64_t time;
    uint32_t node;
};

static int by_least_time(const void *a, const void *b)
{
    const struct ranked_child *left = a, *right = b;
    return COMPARE(left->time, right->time) ?: COMPARE(right->node, left->node);
}

static void link_first(struct tree_node *nodes, uint32_t child)
{
    nodes[child].next_sibling = nodes[nodes[child].parent].first_child;
    nodes[nodes[child].parent].first_child = child;
}

static void link_children(struct call_tree *tree)
{
    struct tree_node *nodes = tree->nodes.items;
    vector_for (node, &tree->nodes)
        node->first_child = NONE;
    for (uint32_t i = 1; i < tree->nodes.count; i++)
        link_first(nodes, i);
    AUTO_VECTOR VECTOR(struct ranked_child) children = {};
    vector_for (node, &tree->nodes) {
        if (node->first_child == NONE || nodes[node->first_child].next_sibling == NONE)
            continue;
        children.count = 0;
        for (uint32_t child = node->first_child; child != NONE; child = nodes[child].next_sibling)
            vector_push(&children, {nodes[child].total_time, child});
        vector_sort(&children, by_least_time);
        node->first_child = NONE;
        vector_for (child, &children)
            link_first(nodes, child->node);
    }
}

void call_tree_init(struct call_tree *tree, const struct view *view)
{
    *tree = (struct call_tree){.node_of_stack = allocate_indexes(view->stacks.count)};
    merge_stacks(tree, view);
    link_children(tree);
}

void call_tree_deinit(struct call_tree *tree)
{
    vector_deinit(&tree->nodes);
    free(tree->node_of_stack);
    tree->node_of_stack = nullptr;
}

uint32_t call_tree_next(const struct call_tree *tree, uint32_t node, bool descend)
{
    const struct tree_node *nodes = tree->nodes.items;
    if (descend && nodes[node].first_child != NONE)
        return nodes[node].first_child;
    while (node != NONE && nodes[node].next_sibling == NONE)
        node = nodes[node].parent;
    return node == NONE ? NONE : nodes[node].next_sibling;
}
