#include <stdio.h>

#include "report/threading_reports.h"

enum {
    FIELD_LAST,
    FIELD_LEAST,
    FIELD_MOST,
    FIELD_NAME,
};

struct counter {
    text_id name;
    double values[FIELD_NAME];
};

struct counters {
    struct counter *items;
    size_t count, capacity;
};

bool has_marked_counters(const struct profile *profile)
{
    return profile->series[SERIES_MARKED_COUNTERS].count;
}

static struct value cell(const struct table *table, size_t row, int field)
{
    static thread_local char number[32];
    const struct counter *counter = &((const struct counters *)table->data)->items[row];
    if (field == FIELD_NAME)
        return text_or_unknown(profile_text(table->view->profile, counter->name));
    double value = counter->values[field];
    if (value >= 0 && value < 0x1p62 && value == (double)(uint64_t)value)
        return count_value((uint64_t)value);
    snprintf(number, sizeof number, "%.9g", value);
    return text_value(number);
}

struct error *build_counters(struct table *table, const struct report_request *)
{
    const struct view *view = table->view;
    struct counters *counters = table->data = allocate(1, sizeof *counters);
    CLEANUP(map_deinit) struct map by_name = {};
    series_for (const struct counter_row, row, &view->profile->series[SERIES_MARKED_COUNTERS]) {
        if (row->thread == NONE || !view->thread_is_shown[row->thread] ||
            !shown_share(view, row->time, 0))
            continue;
        uint32_t *index = map_slot(&by_name, row->name);
        if (*index == NONE)
            *index =
                vector_push(counters, {(text_id)row->name, {row->value, row->value, row->value}});
        double *values = counters->items[*index].values;
        values[FIELD_LAST] = row->value;
        values[FIELD_LEAST] = MIN(values[FIELD_LEAST], row->value);
        values[FIELD_MOST] = MAX(values[FIELD_MOST], row->value);
    }
    table->deinit_data = vector_deinit;
    table->row_count = counters->count;
    table->cell = cell;
    table_add_column(table, "Counter", FIELD_NAME, COLUMN_KEY | COLUMN_PROSE);
    table_add_column(table, "Last Value", FIELD_LAST, 0);
    table_add_column(table, "Least Value", FIELD_LEAST, 0);
    table_add_column(table, "Greatest Value", FIELD_MOST, 0);
    return nullptr;
}
