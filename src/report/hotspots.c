#include <math.h>

#include "query/branches.h"
#include "query/metrics.h"
#include "report/columns.h"
#include "report/loop_columns.h"
#include "report/reports.h"

#define FIELD_ACTIVITY FIRST_OWN_FIELD
#define FIELD_TOTAL (FIELD_ACTIVITY + ACTIVITY_COUNT)
#define FIELD_INSTRUCTIONS (FIELD_TOTAL + 1)
#define FIELD_USAGE (FIELD_TOTAL + 2)
#define FIELD_CPI (FIELD_TOTAL + 3)
#define FIELD_LOOP (FIELD_TOTAL + 4)

struct rows {
    struct groups groups;
    struct function_time *functions; /* for total times */
    struct event_groups events;
    struct metric_source metrics;
};

static void rows_deinit(void *data)
{
    struct rows *rows = data;
    vector_deinit(&rows->groups);
    free(rows->functions);
    metric_source_deinit(&rows->metrics);
    event_groups_deinit(&rows->events);
}

/* Cycles and instructions are summed over the kinds of core. */
static struct value counter_cell(struct rows *rows, struct subject subject, int field)
{
    const struct event_tally *tallies = event_tallies_of(&rows->events, subject);
    double cycles = 0, instructions = 0;
    struct core_kind *busiest = nullptr;
    vector_for (core, &rows->metrics.cores) {
        double own = tallies ? metric_input(&rows->metrics, core, tallies, "cycles") : NAN;
        busiest = own > cycles ? core : busiest;
        cycles += fmax(own, 0);
        instructions +=
            tallies ? fmax(metric_input(&rows->metrics, core, tallies, "instructions"), 0) : 0;
    }
    if (field == FIELD_INSTRUCTIONS)
        return count_value((uint64_t)instructions);
    if (!busiest || !instructions)
        return UNKNOWN_VALUE;
    struct value value = metric_value(&rows->metrics, busiest, tallies,
                                      metric_named(field == FIELD_CPI ? "cpi" : "retiring"));
    if (field == FIELD_CPI)
        value = (struct value){VALUE_RATIO, value.is_rough, .percent = cycles / instructions};
    return value;
}

static void add_counter_columns(struct table *table, struct rows *rows, const struct key_list *keys)
{
    if (!profile_has_metric(table->view->profile, metric_named("cpi")))
        return;
    event_groups_init(&rows->events, table->view, keys);
    metric_source_init(&rows->metrics, table->view->profile, &rows->events.events, false);
    table_add_column(table, "Instructions Retired", FIELD_INSTRUCTIONS, COLUMN_OPTIONAL);
    table_add_column(table, "Microarchitecture Usage(%)", FIELD_USAGE, COLUMN_DETAIL);
    table_add_column(table, "Microarchitecture Usage:Microarchitecture Usage(%)", FIELD_USAGE,
                     COLUMN_DETAIL);
    table_add_column(table, table->is_for_reading ? "CPI Rate" : "Microarchitecture Usage:CPI Rate",
                     FIELD_CPI, 0);
}

static struct value cell(const struct table *table, size_t row, int field)
{
    const struct rows *rows = table->data;
    const struct group *group = &rows->groups.items[row];
    if (field >= FIELD_LOOP)
        return loop_cell(table->view, group->subject.frame->function, field - FIELD_LOOP);
    if (field >= FIELD_INSTRUCTIONS)
        return counter_cell(table->data, group->subject, field);
    if (field == FIELD_TOTAL)
        return time_value(rows->functions[group->subject.frame->function].total);
    if (field >= FIELD_ACTIVITY)
        return time_value(group->by_activity[field - FIELD_ACTIVITY]);
    return field >= FIELD_TIME ? time_cell(table, group->time, field)
                               : subject_cell(table, group->subject, field);
}

/* An outer loop may have no time of its own, and is the one to make parallel. */
static void add_enclosing_loops(struct rows *rows, const struct view *view)
{
    AUTO_FREE bool *has_row = allocate(view->functions.count, sizeof *has_row);
    vector_for (group, &rows->groups)
        has_row[group->subject.frame->function] = true;
    vector_for (frame, &view->frames) {
        if (!has_row[frame->function] && view_loop(view, frame->function) &&
            rows->functions[frame->function].total)
            vector_push(&rows->groups, {.subject = {view, frame, 0}});
        has_row[frame->function] = true;
    }
}

/* Scripts find these after VTune's columns. A reader needs them before the module. */
static void add_nest_columns(struct table *table)
{
    table_add_column(table, "Total Time", FIELD_TOTAL, COLUMN_CPU_TIME);
    add_loop_columns(table, FIELD_LOOP);
}

struct error *build_hotspots(struct table *table, const struct report_request *request)
{
    struct key_list keys = keys_or_function(&request->keys);
    struct rows *rows = table->data = allocate(1, sizeof *rows);
    rows->groups = group_samples(table->view, &keys);
    bool lists_loops = table->view->options->loop_mode != LOOPS_HIDDEN && keys.count == 1 &&
                       key_id_of(keys.items[0]) == KEY_FUNCTION;
    if (lists_loops) {
        CLEANUP(stack_index_deinit) struct stack_index index;
        stack_index_init(&index, table->view, nullptr);
        rows->functions = sum_functions(&index, table->view->functions.count);
        add_enclosing_loops(rows, table->view);
    }
    table->deinit_data = rows_deinit;
    table->row_count = rows->groups.count;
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
    add_counter_columns(table, rows, &keys);
    if (lists_loops && table->is_for_reading)
        add_nest_columns(table);
    add_detail_columns(table, &keys);
    /* A loop's name is long, and needs the room. */
    vector_for (column, &table->columns)
        column->flags |= lists_loops && column->field == KEY_MODULE ? COLUMN_OPTIONAL : 0;
    table_add_column(table, "% of CPU Time(%)", FIELD_SHARE, COLUMN_DETAIL);
    add_range_columns(table);
    for (size_t i = 0; i < keys.count; i++)
        if (key_id_of(keys.items[i]) == KEY_FUNCTION)
            table_add_column(table, "Other Names", FIELD_OTHER_NAMES, COLUMN_DETAIL);
    if (lists_loops && !table->is_for_reading)
        add_nest_columns(table);
    return nullptr;
}
