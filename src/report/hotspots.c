#include "report/columns.h"
#include "report/reports.h"

#define FIELD_ACTIVITY FIRST_OWN_FIELD

static struct value cell(const struct table *table, size_t row, int field)
{
    const struct group *group = &((const struct groups *)table->data)->items[row];
    if (field >= FIELD_ACTIVITY)
        return time_value(group->by_activity[field - FIELD_ACTIVITY]);
    return field >= FIELD_TIME ? time_cell(table, group->time, field)
                               : subject_cell(table, group->subject, field);
}

struct error *build_hotspots(struct table *table, const struct report_request *request)
{
    struct key_list keys = keys_or_function(&request->keys);
    struct groups *groups = table->data = allocate(1, sizeof *groups);
    *groups = group_samples(table->view, &keys);
    table->deinit_data = vector_deinit;
    table->row_count = groups->count;
    table->is_long = true;
    table->cell = cell;

    static const char *const activities[ACTIVITY_COUNT] = {
        "CPU Time:Effective Time", "CPU Time:Spin Time", "CPU Time:Overhead Time"};
    add_key_columns(table, &keys);
    table_add_column(table, "CPU Time", FIELD_TIME, COLUMN_CPU_TIME | COLUMN_SELF_TIME);
    for (int i = 0; i < ACTIVITY_COUNT; i++)
        table_add_column(table, activities[i], FIELD_ACTIVITY + i, COLUMN_CPU_TIME | COLUMN_DETAIL);
    table_add_column(table, "+/-", FIELD_MARGIN,
                     COLUMN_CPU_TIME | COLUMN_TEXT_ONLY | COLUMN_OPTIONAL);
    table_add_column(table, "Share", FIELD_SHARE, COLUMN_TEXT_ONLY | COLUMN_BAR);
    add_detail_columns(table, &keys);
    table_add_column(table, "% of CPU Time(%)", FIELD_SHARE, COLUMN_DETAIL);
    add_range_columns(table);
    for (size_t i = 0; i < keys.count; i++)
        if (key_id_of(keys.items[i]) == KEY_FUNCTION)
            table_add_column(table, "Other Names", FIELD_OTHER_NAMES, COLUMN_DETAIL);
    return NULL;
}
