#include "report/columns.h"
#include "report/reports.h"

#define DEFAULT_BIN_COUNT 30

enum {
    FIELD_BIN = FIRST_OWN_FIELD,
    FIELD_START,
    FIELD_END,
    FIELD_LOAD,
};

struct rows {
    struct groups groups;
    struct time_bins bins;
};

static struct value cell(const struct table *table, size_t row, int field)
{
    const struct rows *rows = table->data;
    const struct group *group = &rows->groups.items[row];
    switch (field) {
    case FIELD_BIN:
        return count_value(group->bin);
    case FIELD_START:
    case FIELD_END:
        return time_value(rows->bins.start +
                          rows->bins.width * (group->bin + (field == FIELD_END)));
    case FIELD_LOAD:
        return percent_value(group->time, rows->bins.width * table->view->profile->facts.cpu_count);
    default:
        return field >= FIELD_TIME ? time_cell(table, group->time, field)
                                   : subject_cell(table, group->subject, field);
    }
}

static int by_bin(const void *a, const void *b)
{
    const struct group *left = a, *right = b;
    return COMPARE(left->bin, right->bin) ?: COMPARE(right->time, left->time);
}

static void add_idle_bins(struct rows *rows)
{
    AUTO_FREE bool *is_busy = allocate(rows->bins.count, sizeof *is_busy);
    vector_for (group, &rows->groups)
        is_busy[group->bin] = true;
    for (uint32_t bin = 0; bin < rows->bins.count; bin++)
        if (!is_busy[bin])
            vector_push(&rows->groups, {.bin = bin});
}

struct error *build_timeline(struct table *table, const struct report_request *request)
{
    const struct view_options *options = table->view->options;
    uint64_t end = view_end_time(table->view);
    uint32_t count = request->bin_count ? request->bin_count : DEFAULT_BIN_COUNT;
    struct rows *rows = table->data = allocate(1, sizeof *rows);
    table->deinit_data = vector_deinit;
    rows->bins = (struct time_bins){
        options->begin_time, MAX(subtract_or_zero(end, options->begin_time) / count, 1), count};
    rows->groups = group_samples_in_bins(table->view, &request->keys, rows->bins);
    if (!request->keys.count)
        add_idle_bins(rows);
    vector_sort(&rows->groups, by_bin);
    table->row_count = rows->groups.count;
    table->cell = cell;

    add_key_columns(table, &request->keys);
    table_add_column(table, "timeBin", FIELD_BIN, COLUMN_KEY);
    table_add_column(table, "Bin Start Time", FIELD_START, 0);
    table_add_column(table, "Bin End Time", FIELD_END, 0);
    table_add_column(table, "CPU Time:Self", FIELD_TIME, COLUMN_CPU_TIME | COLUMN_SELF_TIME);
    if (!options->counts_samples && !table->view->profile->measure &&
        table->view->profile->facts.cpu_count)
        table_add_column(table, "CPU Load", FIELD_LOAD, COLUMN_TEXT_ONLY | COLUMN_BAR);
    add_range_columns(table);
    return nullptr;
}
