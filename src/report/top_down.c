#include "query/call_tree.h"
#include "report/columns.h"
#include "report/reports.h"

#define LEAST_SHARE_ON_A_SCREEN 0.01
#define FIELD_SELF FIRST_OWN_FIELD

struct rows {
    struct call_tree tree;
    u32_vector nodes;
};

static const struct tree_node *node_of(const struct table *table, size_t row)
{
    const struct rows *rows = table->data;
    return &rows->tree.nodes.items[rows->nodes.items[row]];
}

static struct value cell(const struct table *table, size_t row, int field)
{
    const struct tree_node *node = node_of(table, row);
    if (field == FIELD_SELF)
        return time_value(node->self_time);
    if (field >= FIELD_TIME)
        return time_cell(table, node->total_time, field);
    if (node->function == NONE)
        return field == KEY_FUNCTION ? text_value("Total") : BLANK_VALUE;
    return function_cell(table, node->function, field);
}

static uint32_t depth(const struct table *table, size_t row)
{
    return node_of(table, row)->depth;
}

static void rows_deinit(void *data)
{
    struct rows *rows = data;
    call_tree_deinit(&rows->tree);
    vector_deinit(&rows->nodes);
}

struct error *build_top_down(struct table *table, const struct report_request *request)
{
    struct rows *rows = table->data = allocate(1, sizeof *rows);
    table->deinit_data = rows_deinit;
    call_tree_init(&rows->tree, table->view);
    uint64_t least = request->is_brief
                         ? (uint64_t)((double)table->view->total_time * LEAST_SHARE_ON_A_SCREEN)
                         : 0;
    for (uint32_t node = TREE_ROOT; node != NONE;) {
        bool is_shown = rows->tree.nodes.items[node].total_time >= least;
        if (is_shown)
            vector_push(&rows->nodes, node);
        node = call_tree_next(&rows->tree, node, is_shown);
    }
    if (rows->nodes.count < rows->tree.nodes.count)
        vector_push(&table->notes,
                    string_copy("Calls under 1% are left out. To see all: --limit 0"));
    table->row_count = rows->nodes.count;
    table->order = ROWS_TREE;
    table->cell = cell;
    table->depth = depth;

    table_add_column(table, "Function Stack", KEY_FUNCTION, COLUMN_KEY);
    table_add_column(table, "CPU Time:Total", FIELD_SHARE, COLUMN_BAR);
    table_add_column(table, "CPU Time:Self", FIELD_SELF, COLUMN_CPU_TIME | COLUMN_SELF_TIME);
    add_function_columns(table);
    vector_for (column, &table->columns)
        column->flags |= column->field == KEY_MODULE ? COLUMN_OPTIONAL : 0;
    table_add_column(table, "Inclusive Time", FIELD_TIME, COLUMN_CPU_TIME | COLUMN_DETAIL);
    add_range_columns(table);
    return nullptr;
}
