/* One block for each function: its callers, itself, then its callees. */
#include "base/clock.h"
#include "query/callers.h"
#include "report/columns.h"
#include "report/reports.h"

#define FUNCTIONS_ON_A_SCREEN 10

enum {
    FIELD_INDEX = FIRST_OWN_FIELD,
    FIELD_RELATION,
    FIELD_SELF,
    FIELD_CHILDREN,
};

enum relation {
    RELATION_CALLER,
    RELATION_ITSELF,
    RELATION_CALLEE,
    RELATION_GAP,
};

struct row {
    uint32_t index; /* of its block */
    enum relation relation;
    struct call_edge edge;
};

struct rows {
    struct row *items;
    size_t count, capacity;
};

static struct value cell(const struct table *table, size_t index, int field)
{
    static const char *const relations[] = {"caller", "function", "callee"};
    const struct row *row = &((const struct rows *)table->data)->items[index];
    if (row->relation == RELATION_GAP)
        return BLANK_VALUE;
    switch (field) {
    case FIELD_INDEX:
        return table->is_for_reading && row->relation != RELATION_ITSELF ? BLANK_VALUE
                                                                         : count_value(row->index);
    case FIELD_RELATION:
        return text_value(relations[row->relation]);
    case FIELD_SELF:
        return time_value(row->edge.self_time);
    case FIELD_CHILDREN:
        return time_value(subtract_or_zero(row->edge.total_time, row->edge.self_time));
    default:
        if (field >= FIELD_TIME)
            return time_cell(table, row->edge.total_time, field);
        return function_cell(
            table, row->relation == RELATION_CALLER ? row->edge.caller : row->edge.callee, field);
    }
}

static int by_most_time(const void *a, const void *b)
{
    const struct call_edge *left = a, *right = b;
    return COMPARE(right->total_time, left->total_time) ?: COMPARE(left->callee, right->callee)
                                                        ?: COMPARE(left->caller, right->caller);
}

static int by_place(const void *a, const void *b)
{
    const struct row *left = a, *right = b;
    return COMPARE(left->index, right->index) ?: COMPARE(left->relation, right->relation)
                                              ?: by_most_time(&left->edge, &right->edge);
}

struct error *build_gprof_cc(struct table *table, const struct report_request *request)
{
    struct rows *rows = table->data = allocate(1, sizeof *rows);
    table->deinit_data = vector_deinit;
    CLEANUP(call_graph_deinit) struct call_graph graph;
    call_graph_init(&graph, table->view);
    vector_sort(&graph.functions, by_most_time);

    AUTO_FREE uint32_t *blocks = allocate(graph.functions.count, sizeof *blocks);
    uint32_t count = 0;
    vector_for (function, &graph.functions) {
        if (!function->total_time)
            break;
        if (request->is_brief && count == FUNCTIONS_ON_A_SCREEN) {
            vector_push(&table->notes,
                        string_copy("Lesser functions are left out. To see all: --limit 0"));
            break;
        }
        blocks[function->callee] = ++count;
        vector_push(rows, {count, RELATION_ITSELF, *function});
        if (table->is_for_reading)
            vector_push(rows, {.index = count, .relation = RELATION_GAP});
    }
    vector_for (edge, &graph.edges) {
        if (edge->caller != NONE && blocks[edge->callee])
            vector_push(rows, {blocks[edge->callee], RELATION_CALLER, *edge});
        if (edge->caller != NONE && blocks[edge->caller])
            vector_push(rows, {blocks[edge->caller], RELATION_CALLEE, *edge});
    }
    vector_sort(rows, by_place);
    table->row_count = rows->count;
    table->order = ROWS_BLOCKS;
    table->cell = cell;

    table_add_column(table, "Index", FIELD_INDEX, COLUMN_KEY);
    table_add_column(table, "Relation", FIELD_RELATION, COLUMN_KEY);
    table_add_column(table, "Function", KEY_FUNCTION, COLUMN_KEY);
    table_add_column(table, "CPU Time:Total", FIELD_SHARE, COLUMN_BAR);
    table_add_column(table, "CPU Time:Self", FIELD_SELF, COLUMN_CPU_TIME);
    table_add_column(table, "CPU Time:Children", FIELD_CHILDREN, COLUMN_CPU_TIME | COLUMN_OPTIONAL);
    add_function_columns(table);
    table_add_column(table, "Inclusive Time", FIELD_TIME, COLUMN_CPU_TIME | COLUMN_DETAIL);
    add_range_columns(table);
    return nullptr;
}

/* gprof2dot knows the end of a block by a line of spaces, and that of the graph by the index. */
void write_gprof_layout(struct output *output, const struct table *table)
{
    const struct rows *rows = table->data;
    const struct view *view = table->view;
    struct buffer *out = &output->pending;
    AUTO_FREE uint32_t *blocks = allocate(view->functions.count, sizeof *blocks);
    vector_for (row, rows)
        if (row->relation == RELATION_ITSELF)
            blocks[row->edge.callee] = row->index;
    buffer_text(out, "Index  % CPU Time:Total  CPU Time:Self  CPU Time:Children  Name  Index\n"
                     "-----  ----------------  -------------  -----------------  ----  -----\n");
    vector_for (row, rows) {
        const struct call_edge *edge = &row->edge;
        uint32_t function = row->relation == RELATION_CALLER ? edge->caller : edge->callee;
        if (row->relation == RELATION_GAP) {
            buffer_text(out, " \n");
            continue;
        }
        AUTO_FREE char *index = string_format("[%u]", row->index);
        if (row->relation == RELATION_ITSELF)
            buffer_format(out, "%-6s %16.2f", index,
                          100 * share_of(edge->total_time, view->total_time));
        else
            buffer_repeat(out, ' ', strlen("Index  % CPU Time:Total"));
        buffer_format(out, "  %13.3f  %17.3f  %s%s  [%u]\n", to_seconds(edge->self_time),
                      to_seconds(subtract_or_zero(edge->total_time, edge->self_time)),
                      row->relation == RELATION_ITSELF ? "" : "  ",
                      view->functions.items[function].label, blocks[function]);
    }
    buffer_text(out, "Index  Function\n-----  --------\n");
    vector_for (row, rows)
        if (row->relation == RELATION_ITSELF)
            buffer_format(out, "[%u]  %s\n", row->index,
                          view->functions.items[row->edge.callee].label);
}
