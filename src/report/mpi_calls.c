#include "base/intern.h"
#include "query/mpi.h"
#include "report/columns.h"
#include "report/job_reports.h"

#define NO_CALL "[MPI library]"

enum {
    FIELD_CALL = FIRST_OWN_FIELD,
    FIELD_SPIN,
    FIELD_SPREAD,
};

struct row {
    const char *call;
    const struct view_frame *caller;
    uint64_t spin_time;
    struct spread spread;
};

struct rows {
    VECTOR(struct row) list;
    struct intern_table calls, sites;
};

static void rows_deinit(void *data)
{
    struct rows *rows = data;
    vector_deinit(&rows->list);
    intern_table_deinit(&rows->calls);
    intern_table_deinit(&rows->sites);
}

static struct value cell(const struct table *table, size_t index, int field)
{
    const struct row *row = &((const struct rows *)table->data)->list.items[index];
    if (field >= FIELD_SPREAD)
        return spread_cell(&row->spread, field - FIELD_SPREAD);
    if (field >= FIELD_CALL)
        return field == FIELD_CALL ? text_value(row->call) : time_value(row->spin_time);
    return field >= FIELD_TIME
               ? time_cell(table, row->spread.total, field)
               : subject_cell(table, (struct subject){table->view, row->caller, 0}, field);
}

/* A binding may be nameless, or leave by a jump. So the call is the outermost with a known name. */
static uint32_t *name_calls(struct rows *rows, const struct view *view, const uint32_t *entries)
{
    intern_string(&rows->calls, NO_CALL);
    AUTO_FREE uint32_t *by_function = allocate_indexes(view->functions.count);
    uint32_t *by_stack = allocate(view->stacks.count, sizeof *by_stack);
    for (uint32_t i = 0; i < view->stacks.count; i++) {
        if (entries[i] == NONE)
            continue;
        uint32_t function = view_leaf(view, i)->function;
        if (by_function[function] == NONE) {
            AUTO_FREE char *name = mpi_call_name(&view->functions.items[function]);
            by_function[function] = intern_string(&rows->calls, name ?: NO_CALL);
        }
        by_stack[i] =
            (entries[i] == i ? 0 : by_stack[view->stacks.items[i].parent]) ?: by_function[function];
    }
    return by_stack;
}

static int by_most_time(const void *a, const void *b)
{
    const struct row *left = a, *right = b;
    return COMPARE(right->spread.total, left->spread.total) ?: COMPARE(left->caller, right->caller);
}

static void add_rows(struct rows *rows, const struct view *view, const uint32_t *entries)
{
    AUTO_FREE uint32_t *calls = name_calls(rows, view, entries);
    const uint8_t *activities = view->activities;
    AUTO_FREE uint32_t *row_of_stack = allocate_indexes(view->stacks.count);
    for (uint32_t i = 0; i < view->stacks.count; i++) {
        if (entries[i] == NONE || !view->self_times[i])
            continue;
        uint32_t above = view->stacks.items[entries[i]].parent;
        const struct view_frame *caller = view_leaf(view, above == NONE ? entries[i] : above);
        uint32_t site[] = {calls[i], caller->function, caller->file, caller->line};
        row_of_stack[i] = intern(&rows->sites, site, sizeof site);
        if (row_of_stack[i] == rows->list.count)
            vector_push(&rows->list, {.call = interned(&rows->calls, calls[i]), .caller = caller});
        if (activities[i] == ACTIVITY_SPIN)
            rows->list.items[row_of_stack[i]].spin_time += view->self_times[i];
    }
    uint32_t count = (uint32_t)rows->list.count;
    AUTO_VECTOR struct rank_times times = sum_by_rank(view, row_of_stack, count);
    AUTO_FREE struct spread *spreads = spread_over_ranks(view, &times, count);
    rows->list.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        rows->list.items[i].spread = spreads[i];
        if (spreads[i].total)
            rows->list.items[rows->list.count++] = rows->list.items[i];
    }
    vector_sort(&rows->list, by_most_time);
}

struct error *build_mpi(struct table *table, const struct report_request *)
{
    TRY(check_has_ranks(table->view));
    struct rows *rows = table->data = allocate(1, sizeof *rows);
    AUTO_FREE uint32_t *entries = find_mpi_entries(table->view);
    if (entries)
        add_rows(rows, table->view, entries);
    table->deinit_data = rows_deinit;
    table->row_count = rows->list.count;
    table->is_long = true;
    table->cell = cell;
    vector_for (row, &rows->list)
        table->rows_time += row->spread.total;
    table_add_column(table, "MPI Function", FIELD_CALL, COLUMN_KEY);
    table_add_column(table, "Function", KEY_FUNCTION, COLUMN_KEY);
    table_add_column(table, "Source File", KEY_SOURCE_FILE, COLUMN_OPTIONAL);
    table_add_column(table, "Source Line", KEY_SOURCE_LINE, 0);
    table_add_column(table, "CPU Time", FIELD_TIME, COLUMN_CPU_TIME | COLUMN_SELF_TIME);
    table_add_column(table, "Spin Time", FIELD_SPIN, COLUMN_CPU_TIME | COLUMN_OPTIONAL);
    add_spread_columns(table, FIELD_SPREAD, SPREAD_SLOWEST_RANK);
    table_add_column(table, "Module", KEY_MODULE, COLUMN_DETAIL);
    if (!rows->list.count)
        vector_push(&table->notes, string_copy("No sample fell inside MPI."));
    return nullptr;
}
