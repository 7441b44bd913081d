#include "base/sort.h"
#include "report/columns.h"
#include "report/loop_columns.h"
#include "viewer/answers.h"

#define FIELD_SELF FIRST_OWN_FIELD
#define FIELD_LOOP (FIELD_SELF + 1)

struct row {
    uint64_t order;
    struct function_time times;
    uint32_t function;
};

struct rows {
    struct row *items;
    size_t count, capacity;
};

static struct value cell(const struct table *table, size_t index, int field)
{
    const struct row *row = &((const struct rows *)table->data)->items[index];
    if (field >= FIELD_LOOP)
        return loop_cell(table->view, row->function, field - FIELD_LOOP);
    if (field == FIELD_SELF)
        return time_value(row->times.self);
    return field >= FIELD_TIME ? time_cell(table, row->times.total, field)
                               : function_cell(table, row->function, field);
}

struct error *build_function_list(struct table *table, struct survey *survey)
{
    const struct function_time *times = survey_function_times(survey);
    struct rows *rows = table->data = allocate(1, sizeof *rows);
    table->deinit_data = vector_deinit;
    for (uint32_t i = 0; i < table->view->functions.count; i++)
        if (times[i].total)
            vector_push(rows, {~times[i].total, times[i], i});
    vector_sort_by_leading_key(rows);
    table->row_count = rows->count;
    table->cell = cell;
    table_add_column(table, "Function", KEY_FUNCTION, COLUMN_KEY);
    table_add_column(table, "Total Time", FIELD_TIME, COLUMN_CPU_TIME);
    table_add_column(table, "Self Time", FIELD_SELF, COLUMN_CPU_TIME);
    table_add_column(table, "Module", KEY_MODULE, 0);
    table_add_column(table, "Start Address", KEY_START_ADDRESS, COLUMN_DETAIL);
    if (table->view->options->loop_mode != LOOPS_HIDDEN)
        add_loop_columns(table, FIELD_LOOP);
    return nullptr;
}
