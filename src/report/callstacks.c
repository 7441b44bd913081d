/* Scripts get one row for each stack. A reader gets a function, then its stacks, a caller a line.
 */
#include "query/call_tree.h"
#include "report/columns.h"
#include "report/reports.h"

#define FUNCTIONS_ON_A_SCREEN 5
#define STACKS_ON_A_SCREEN 3
#define FIELD_STACK FIRST_OWN_FIELD

enum row_kind {
    ROW_STACK,
    ROW_FUNCTION,
    ROW_FIRST_CALLER,
    ROW_CALLER,
    ROW_GAP,
};

struct row {
    enum row_kind kind;
    uint32_t node;
    uint64_t time;
};

struct rows {
    struct call_tree tree;
    uint64_t *function_times;
    VECTOR(struct row) list;
    struct buffer callers;
};

static struct value callers_of(const struct table *table, const struct tree_node *node)
{
    struct rows *rows = table->data;
    const struct tree_node *nodes = rows->tree.nodes.items;
    rows->callers.count = 0;
    for (uint32_t caller = node->parent; caller != TREE_ROOT; caller = nodes[caller].parent) {
        buffer_text(&rows->callers, caller == node->parent ? "" : " <- ");
        buffer_text(&rows->callers, table->view->functions.items[nodes[caller].function].label);
    }
    return text_value(buffer_as_string(&rows->callers));
}

static struct value cell(const struct table *table, size_t index, int field)
{
    const struct rows *rows = table->data;
    const struct row *row = &rows->list.items[index];
    const struct tree_node *node = &rows->tree.nodes.items[row->node];
    bool is_caller = row->kind == ROW_FIRST_CALLER || row->kind == ROW_CALLER;
    if (row->kind == ROW_GAP || (field == KEY_FUNCTION && is_caller))
        return BLANK_VALUE;
    if (field == FIELD_STACK && row->kind == ROW_STACK)
        return callers_of(table, node);
    if (field == FIELD_STACK)
        return is_caller ? function_cell(table, node->function, KEY_FUNCTION) : BLANK_VALUE;
    if (field >= FIELD_TIME)
        return row->kind == ROW_CALLER ? BLANK_VALUE : time_cell(table, row->time, field);
    return function_cell(table, node->function, field);
}

static int by_function_then_time(const void *a, const void *b, void *context)
{
    const struct rows *rows = context;
    const struct tree_node *left = &rows->tree.nodes.items[*(const uint32_t *)a];
    const struct tree_node *right = &rows->tree.nodes.items[*(const uint32_t *)b];
    return COMPARE(rows->function_times[right->function], rows->function_times[left->function])
               ?: COMPARE(left->function, right->function)
               ?: COMPARE(right->self_time, left->self_time)
               ?: COMPARE(left, right);
}

static void add_caller_rows(struct rows *rows, uint32_t leaf)
{
    const struct tree_node *nodes = rows->tree.nodes.items;
    for (uint32_t caller = nodes[leaf].parent; caller != TREE_ROOT; caller = nodes[caller].parent)
        vector_push(&rows->list, {caller == nodes[leaf].parent ? ROW_FIRST_CALLER : ROW_CALLER,
                                  caller, nodes[leaf].self_time});
    vector_push(&rows->list, {.kind = ROW_GAP});
}

static void add_rows_for_reading(struct table *table, const u32_vector *leaves, bool is_brief)
{
    struct rows *rows = table->data;
    size_t functions = 0, stacks = 0, left_out = 0;
    uint32_t last = NONE;
    vector_for (leaf, leaves) {
        uint32_t function = rows->tree.nodes.items[*leaf].function;
        functions += function != last;
        stacks = function != last ? 1 : stacks + 1;
        last = function;
        if (is_brief && (functions > FUNCTIONS_ON_A_SCREEN || stacks > STACKS_ON_A_SCREEN)) {
            left_out++;
            continue;
        }
        if (stacks == 1)
            vector_push(&rows->list, {ROW_FUNCTION, *leaf, rows->function_times[function]});
        add_caller_rows(rows, *leaf);
    }
    if (left_out)
        vector_push(
            &table->notes,
            string_format("%zu lesser stacks are left out. To see all: --limit 0, or for one "
                          "function: --filter function=NAME",
                          left_out));
}

static void rows_deinit(void *data)
{
    struct rows *rows = data;
    call_tree_deinit(&rows->tree);
    free(rows->function_times);
    vector_deinit(&rows->list);
    vector_deinit(&rows->callers);
}

struct error *build_callstacks(struct table *table, const struct report_request *request)
{
    struct rows *rows = table->data = allocate(1, sizeof *rows);
    table->deinit_data = rows_deinit;
    call_tree_init(&rows->tree, table->view);
    rows->function_times = allocate(table->view->functions.count, sizeof *rows->function_times);
    AUTO_VECTOR u32_vector leaves = {};
    vector_reserve(&leaves, 1);
    for (uint32_t i = TREE_ROOT + 1; i < rows->tree.nodes.count; i++) {
        const struct tree_node *node = &rows->tree.nodes.items[i];
        rows->function_times[node->function] += node->self_time;
        if (node->self_time)
            vector_push(&leaves, i);
    }
    qsort_r(leaves.items, leaves.count, sizeof *leaves.items, by_function_then_time, rows);

    bool in_blocks = table->is_for_reading && !request->arrangement.sorts.count &&
                     !request->arrangement.cumulative_percent;
    if (in_blocks)
        add_rows_for_reading(table, &leaves, request->is_brief);
    else
        vector_for (leaf, &leaves)
            vector_push(&rows->list, {ROW_STACK, *leaf, rows->tree.nodes.items[*leaf].self_time});
    table->row_count = rows->list.count;
    table->order = in_blocks ? ROWS_BLOCKS : ROWS_FLAT;
    table->cell = cell;

    table_add_column(table, "Function", KEY_FUNCTION, COLUMN_KEY);
    table_add_column(table, "Function Stack", FIELD_STACK,
                     COLUMN_KEY | (in_blocks ? 0 : COLUMN_PROSE));
    table_add_column(table, "CPU Time", FIELD_TIME,
                     COLUMN_CPU_TIME | (in_blocks ? 0 : COLUMN_SELF_TIME));
    add_function_columns(table);
    add_range_columns(table);
    return nullptr;
}
