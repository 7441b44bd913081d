#include "query/difference.h"

#include "base/clock.h"
#include "query/confidence.h"
#include "report/columns.h"
#include "report/reports.h"

enum {
    FIELD_FIRST = FIRST_OWN_FIELD,
    FIELD_SECOND,
    FIELD_DIFFERENCE,
    FIELD_NOISE,
    FIELD_SIGNIFICANT,
};

static struct value cell(const struct table *table, size_t row, int field)
{
    const struct paired_group *pair = &((const struct paired_groups *)table->data)->items[row];
    const uint64_t *times = pair->times;
    if (field < FIELD_TIME)
        return subject_cell(table, pair->subject, field);
    if (field <= FIELD_DIFFERENCE)
        return time_value(field == FIELD_DIFFERENCE ? times[0] - times[1]
                                                    : times[field - FIELD_FIRST]);
    uint64_t noise = difference_noise(&table->view[0], times[0], &table->view[1], times[1]);
    if (field == FIELD_NOISE)
        return time_value(noise);
    return text_value(MAX(times[0], times[1]) - MIN(times[0], times[1]) > noise ? "yes" : "no");
}

struct error *build_difference(struct table *table, const struct report_request *request)
{
    struct key_list keys = keys_or_function(&request->keys);
    struct paired_groups *pairs = table->data = allocate(1, sizeof *pairs);
    *pairs = pair_groups(request->views, &keys);
    table->deinit_data = vector_deinit;
    table->row_count = pairs->count;
    table->is_long = true;
    table->cell = cell;

    add_key_columns(table, &keys);
    size_t first_detail = table->columns.count;
    add_detail_columns(table, &keys);
    /* VTune's heading has the module before the times, and nothing else. */
    AUTO_VECTOR VECTOR(struct column) later = {};
    size_t kept = first_detail;
    for (size_t i = first_detail; i < table->columns.count; i++) {
        struct column column = table->columns.items[i];
        column.flags |= COLUMN_OPTIONAL;
        if (column.field == KEY_MODULE)
            table->columns.items[kept++] = column;
        else if (column.field != KEY_START_ADDRESS)
            vector_push(&later, column);
    }
    table->columns.count = kept;
    table_add_column(table, request->is_brief ? "Result 1" : "Result 1:CPU Time", FIELD_FIRST,
                     COLUMN_CPU_TIME);
    table_add_column(table, request->is_brief ? "Result 2" : "Result 2:CPU Time", FIELD_SECOND,
                     COLUMN_CPU_TIME);
    table_add_column(table, request->is_brief ? "Difference" : "Difference:CPU Time",
                     FIELD_DIFFERENCE, COLUMN_CPU_TIME);
    table_add_column(table, "Significant", FIELD_SIGNIFICANT, 0);
    table_add_column(table, "Noise", FIELD_NOISE, COLUMN_CPU_TIME | COLUMN_OPTIONAL);
    vector_for (column, &later)
        vector_push(&table->columns, *column);
    if (!request->views->options->counts_samples && !request->views->profile->measure)
        vector_push(&table->notes, string_format("In all: %.3fs in result 1, %.3fs in result 2.",
                                                 to_seconds(request->views[0].total_time),
                                                 to_seconds(request->views[1].total_time)));
    return nullptr;
}
