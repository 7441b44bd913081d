#include "base/clock.h"
#include "export/exports.h"
#include "query/call_tree.h"
#include "report/format.h"

/* A semicolon parts the frames, and Rust's array types have one. */
static void add_frame(struct buffer *stack, const char *name)
{
    size_t start = stack->count;
    buffer_text(stack, name);
    for (uint8_t *at = stack->items + start;
         (at = memchr(at, ';', (size_t)(stack->items + stack->count - at)));)
        *at = ':';
}

struct error *export_folded(struct output *output, const struct view *view)
{
    CLEANUP(call_tree_deinit) struct call_tree tree;
    call_tree_init(&tree, view);
    AUTO_BUFFER struct buffer stack = {};
    AUTO_VECTOR u64_vector ends = {}; /* by depth */
    vector_push(&ends, 0);
    uint64_t unit = view->profile->measure ? 1 : MICROSECOND;
    uint64_t time = 0; /* rounding the running sum keeps the total exact */
    for (uint32_t i = TREE_ROOT; (i = call_tree_next(&tree, i, true)) != NONE;) {
        const struct tree_node *node = &tree.nodes.items[i];
        ends.count = node->depth;
        stack.count = vector_last(&ends);
        buffer_text(&stack, node->depth > 1 ? ";" : "");
        add_frame(&stack, view->functions.items[node->function].label);
        vector_push(&ends, stack.count);

        uint64_t amount = (time + node->self_time) / unit - time / unit;
        time += node->self_time;
        if (!amount)
            continue;
        buffer_append(&output->pending, stack.items, stack.count);
        buffer_text(&output->pending, " ");
        format_for_scripts(&output->pending, count_value(amount));
        output_end_line(output);
    }
    return nullptr;
}
