/* The histogram of busy threads; or with keys, the code by how idle the other CPUs were beside it.
 */
#include "query/concurrency.h"

#include "base/clock.h"
#include "report/columns.h"
#include "report/threading_reports.h"

#define FUNCTIONS_NOTED 3

enum {
    FIELD_LEVEL = FIRST_OWN_FIELD,
    FIELD_CLASS,
    FIELD_IDLE_TIME,
    FIELD_SERIAL_TIME,
    FIELD_BY_CLASS,
};

struct rows {
    struct concurrency concurrency;
    struct idle_groups groups;
};

static void rows_deinit(void *data)
{
    struct rows *rows = data;
    concurrency_deinit(&rows->concurrency);
    vector_deinit(&rows->groups);
}

static struct value level_cell(const struct table *table, size_t level, int field)
{
    const struct concurrency *concurrency = table->data;
    uint64_t time = concurrency->elapsed_by_level.items[level];
    if (field == FIELD_LEVEL)
        return count_value(level);
    if (field == FIELD_CLASS)
        return text_value(utilization_name(utilization_of(concurrency, level)));
    return field == FIELD_TIME ? time_value(time) : percent_value(time, concurrency->elapsed_time);
}

static struct value group_cell(const struct table *table, size_t row, int field)
{
    const struct idle_group *group = &((const struct rows *)table->data)->groups.items[row];
    if (field >= FIELD_BY_CLASS)
        return time_value(group->by_utilization[field - FIELD_BY_CLASS]);
    if (field >= FIELD_IDLE_TIME)
        return time_value(field == FIELD_IDLE_TIME ? group->idle_time : group->serial_time);
    return field == FIELD_TIME ? time_value(group->time)
                               : subject_cell(table, group->subject, field);
}

static void show_levels(struct table *table, const struct rows *rows)
{
    table->cell = level_cell;
    table->row_count = rows->concurrency.elapsed_by_level.count;
    table_add_column(table, "Busy Threads", FIELD_LEVEL, COLUMN_KEY);
    table_add_column(table, "Utilization", FIELD_CLASS, COLUMN_PROSE);
    table_add_column(table, "Elapsed Time", FIELD_TIME, 0);
    table_add_column(table, "Share", FIELD_SHARE, COLUMN_TEXT_ONLY | COLUMN_BAR);
    for (size_t i = 0;
         i < MIN(rows->groups.count, FUNCTIONS_NOTED) && rows->groups.items[i].idle_time; i++) {
        const struct idle_group *group = &rows->groups.items[i];
        if (!i)
            vector_push(
                &table->notes,
                string_copy("What ran while other CPUs were idle. For all: --group-by function"));
        vector_push(&table->notes,
                    string_format("  %s: %.3f s alone, beside %.3f s of idle CPUs",
                                  view_function_of(table->view, group->subject.frame)->label,
                                  to_seconds(group->serial_time), to_seconds(group->idle_time)));
    }
}

static void show_groups(struct table *table, const struct rows *rows, const struct key_list *keys)
{
    static const char *const titles[UTILIZATION_COUNT] = {
        nullptr, "Effective Time:Poor", "Effective Time:Ok", "Effective Time:Ideal",
        "Effective Time:Over"};
    table->cell = group_cell;
    table->row_count = rows->groups.count;
    table->is_long = true;
    add_key_columns(table, keys);
    table_add_column(table, "Idle CPU Time", FIELD_IDLE_TIME, 0);
    table_add_column(table, "Serial Time", FIELD_SERIAL_TIME, 0);
    table_add_column(table, "Effective Time", FIELD_TIME, 0);
    for (int each = UTILIZATION_POOR; each < UTILIZATION_COUNT; each++)
        table_add_column(table, titles[each], FIELD_BY_CLASS + each, COLUMN_DETAIL);
    add_detail_columns(table, keys);
}

struct error *build_concurrency(struct table *table, const struct report_request *request)
{
    if (table->view->profile->measure)
        return error_new("the concurrency report needs times, and not counts of an event.\nLeave "
                         "out --event, or collect hotspots or threading.");
    struct rows *rows = table->data = allocate(1, sizeof *rows);
    table->deinit_data = rows_deinit;
    concurrency_init(&rows->concurrency, table->view);
    struct key_list keys = keys_or_function(&request->keys);
    if (request->keys.count || table->is_for_reading)
        rows->groups = group_by_idleness(&rows->concurrency, &keys);
    if (request->keys.count)
        show_groups(table, rows, &keys);
    else
        show_levels(table, rows);
    return nullptr;
}
