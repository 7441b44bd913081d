#include <math.h>

#include "query/metrics.h"
#include "report/columns.h"
#include "report/event_reports.h"

#define FLAGGED_SHARE_OF_CYCLES 0.05

enum {
    FIELD_CORE = FIRST_OWN_FIELD,
    FIELD_CYCLES,
    FIELD_INSTRUCTIONS,
    FIELD_ROUGH,
    FIELD_FLAGGED,
    FIELD_METRIC,
};

struct row {
    uint32_t group, core;
    double cycles;
    bool is_evaluated;
    struct value values[METRIC_COUNT];
};

struct rows {
    struct event_groups groups;
    struct metric_source source;
    VECTOR(struct row) rows;
    bool is_shown[METRIC_COUNT];
    struct buffer text;
};

static void rows_deinit(void *data)
{
    struct rows *rows = data;
    metric_source_deinit(&rows->source);
    event_groups_deinit(&rows->groups);
    vector_deinit(&rows->rows);
    vector_deinit(&rows->text);
}

static const struct value *values_of(struct rows *rows, struct row *row)
{
    for (size_t i = 0; i < METRIC_COUNT && !row->is_evaluated; i++)
        if (rows->is_shown[i])
            row->values[i] =
                metric_value(&rows->source, &rows->source.cores.items[row->core],
                             event_tallies(&rows->groups, row->group), &metric_types[i]);
    row->is_evaluated = true;
    return row->values;
}

static struct value list_metrics(struct rows *rows, const struct value *values, int field)
{
    rows->text.count = 0;
    for (size_t i = 0; i < METRIC_COUNT; i++)
        if (rows->is_shown[i] &&
            (field == FIELD_ROUGH ? values[i].is_rough
                                  : metric_is_flagged(&metric_types[i], values[i])))
            buffer_format(&rows->text, "%s%s", rows->text.count ? "; " : "", metric_types[i].title);
    return text_value(buffer_as_string(&rows->text));
}

static struct value cell(const struct table *table, size_t index, int field)
{
    struct rows *rows = table->data;
    struct row *row = &rows->rows.items[index];
    struct core_kind *core = &rows->source.cores.items[row->core];
    if (field < FIRST_OWN_FIELD)
        return subject_cell(table, rows->groups.finder.subjects.items[row->group], field);
    if (field == FIELD_CORE)
        return text_value(core->name.pmu);
    if (field >= FIELD_METRIC)
        return values_of(rows, row)[field - FIELD_METRIC];
    if (field >= FIELD_ROUGH)
        return list_metrics(rows, values_of(rows, row), field);
    double count = metric_input(&rows->source, core, event_tallies(&rows->groups, row->group),
                                field == FIELD_CYCLES ? "cycles" : "instructions");
    return isnan(count) ? UNKNOWN_VALUE : count_value((uint64_t)count);
}

static int by_most_cycles(const void *a, const void *b)
{
    const struct row *left = a, *right = b;
    return COMPARE(right->cycles, left->cycles) ?: COMPARE(left->group, right->group);
}

bool has_rates(const struct profile *profile)
{
    return profile_has_metric(profile, nullptr);
}

static bool add_rows(struct rows *rows, uint32_t index)
{
    struct core_kind *core = &rows->source.cores.items[index];
    bool has_metrics = false;
    for (size_t i = 0; i < METRIC_COUNT; i++) {
        bool is_known = metric_is_known(&rows->source, core, &metric_types[i]);
        rows->is_shown[i] |= is_known;
        has_metrics |= is_known;
    }
    for (uint32_t group = 0; has_metrics && group < rows->groups.order.count; group++) {
        const struct event_tally *tallies = event_tallies(&rows->groups, group);
        double cycles = metric_input(&rows->source, core, tallies, "cycles");
        if (cycles != 0 || metric_input(&rows->source, core, tallies, "instructions") > 0)
            vector_push(&rows->rows, {group, index, .cycles = isnan(cycles) ? 0 : cycles});
    }
    return has_metrics;
}

static void add_advice(struct table *table, struct rows *rows)
{
    double total = 0;
    vector_for (row, &rows->rows)
        total += row->cycles;
    for (size_t i = 0; i < METRIC_COUNT; i++) {
        vector_for (row, &rows->rows) {
            if (!rows->is_shown[i] || !total || row->cycles < FLAGGED_SHARE_OF_CYCLES * total)
                break;
            if (!metric_is_flagged(&metric_types[i], values_of(rows, row)[i]))
                continue;
            struct value name =
                cell(table, (size_t)(row - rows->rows.items), table->columns.items[0].field);
            vector_push(&table->notes, string_format("%s is high%s%s. %s", metric_types[i].title,
                                                     name.kind == VALUE_TEXT ? " in " : "",
                                                     name.kind == VALUE_TEXT ? name.text : "",
                                                     metric_types[i].advice));
            break;
        }
    }
    vector_push(&table->notes, string_copy("A figure with ~ comes from too few samples."));
}

static void add_metric_columns(struct table *table, const struct rows *rows, bool of_children)
{
    bool has_slots = rows->is_shown[metric_named("frontend_bound") - metric_types];
    for (int i = 0; i < METRIC_COUNT; i++) {
        const struct metric_type *type = &metric_types[i];
        bool is_minor = type->is_child || (type->kind != METRIC_OF_SLOTS && has_slots);
        if (rows->is_shown[i] && type != metric_named("cpi") && is_minor == of_children)
            table_add_column(table, type->title, FIELD_METRIC + i, is_minor ? COLUMN_OPTIONAL : 0);
    }
}

struct error *build_uarch(struct table *table, const struct report_request *request)
{
    struct key_list keys = keys_or_function(&request->keys);
    struct rows *rows = table->data = allocate(1, sizeof *rows);
    table->deinit_data = rows_deinit;
    event_groups_init(&rows->groups, table->view, &keys);
    metric_source_init(&rows->source, table->view->profile, &rows->groups.events, false);
    size_t cores = 0;
    for (uint32_t i = 0; i < rows->source.cores.count; i++)
        cores += add_rows(rows, i);
    if (!cores)
        return error_new("%s has no samples of events that a rate can be worked out from.\n"
                         "Collect them: dwell collect uarch-exploration -- PROGRAM",
                         table->view->profile->result);
    vector_sort(&rows->rows, by_most_cycles);
    table->row_count = rows->rows.count;
    table->is_long = true;
    table->cell = cell;

    int cpi = (int)(metric_named("cpi") - metric_types);
    add_key_columns(table, &keys);
    if (cores > 1)
        table_add_column(table, "Core Type", FIELD_CORE, COLUMN_KEY);
    table_add_column(table, "Clockticks", FIELD_CYCLES, 0);
    table_add_column(table, "Instructions Retired", FIELD_INSTRUCTIONS, COLUMN_DETAIL);
    if (rows->is_shown[cpi])
        table_add_column(table, "CPI Rate", FIELD_METRIC + cpi, 0);
    add_metric_columns(table, rows, false);
    add_metric_columns(table, rows, true);
    add_detail_columns(table, &keys);
    vector_for (column, &table->columns)
        column->flags |=
            column->field == KEY_MODULE && !(column->flags & COLUMN_KEY) ? COLUMN_OPTIONAL : 0;
    table_add_column(table, "Flagged", FIELD_FLAGGED, COLUMN_DETAIL | COLUMN_PROSE);
    table_add_column(table, "Too Few Samples", FIELD_ROUGH, COLUMN_DETAIL | COLUMN_PROSE);
    add_advice(table, rows);
    return nullptr;
}
