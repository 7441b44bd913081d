#include "report/columns.h"
#include "report/job_reports.h"

void add_spread_columns(struct table *table, int first_field, enum spread_field last)
{
    static const struct column columns[] = {
        {"Minimum", SPREAD_LEAST, COLUMN_CPU_TIME},
        {"Mean", SPREAD_MEAN, COLUMN_CPU_TIME},
        {"Maximum", SPREAD_MOST, COLUMN_CPU_TIME},
        {"Slowest Rank", SPREAD_SLOWEST_RANK, 0},
        {"Imbalance(%)", SPREAD_IMBALANCE, COLUMN_OPTIONAL},
        {"Potential Gain", SPREAD_GAIN, COLUMN_CPU_TIME},
    };
    for (size_t i = 0; i <= last; i++)
        table_add_column(table, columns[i].title, first_field + columns[i].field, columns[i].flags);
}

struct value spread_cell(const struct spread *spread, enum spread_field field)
{
    switch (field) {
    case SPREAD_LEAST:
        return time_value(spread->least);
    case SPREAD_MEAN:
        return time_value(spread->mean);
    case SPREAD_MOST:
        return time_value(spread->most);
    case SPREAD_SLOWEST_RANK:
        return spread->slowest_rank == NONE ? UNKNOWN_VALUE : count_value(spread->slowest_rank);
    case SPREAD_IMBALANCE:
        return percent_value(spread->most - spread->mean, spread->most);
    default:
        return time_value(spread->gain);
    }
}

struct row {
    const struct view_frame *frame;
    struct spread spread;
    bool is_work; /* waiting is the effect of imbalance, so evening it out gains nothing */
};

typedef VECTOR(struct row) row_vector;

static struct value cell(const struct table *table, size_t index, int field)
{
    const struct row *row = &((const row_vector *)table->data)->items[index];
    if (field == FIRST_OWN_FIELD + SPREAD_GAIN && !row->is_work)
        return BLANK_VALUE;
    if (field >= FIRST_OWN_FIELD)
        return spread_cell(&row->spread, field - FIRST_OWN_FIELD);
    return field >= FIELD_TIME
               ? time_cell(table, row->spread.total, field)
               : subject_cell(table, (struct subject){table->view, row->frame, 0}, field);
}

static int by_gain(const void *a, const void *b)
{
    const struct row *left = a, *right = b;
    return COMPARE(right->is_work * right->spread.gain, left->is_work * left->spread.gain)
               ?: COMPARE(right->spread.total, left->spread.total)
               ?: COMPARE(left->frame, right->frame);
}

static void add_rows(row_vector *rows, const struct view *view, const struct key_list *keys)
{
    CLEANUP(classes_deinit) struct classes frames = classify(view, keys, false);
    AUTO_FREE uint32_t *row_of_class = allocate_indexes(frames.first_member.count);
    AUTO_FREE uint32_t *row_of_stack = allocate_indexes(view->stacks.count);
    const uint8_t *activities = view->activities;
    AUTO_FREE uint64_t *work = allocate(frames.first_member.count, sizeof *work);
    for (uint32_t i = 0; i < view->stacks.count; i++) {
        uint32_t class = frames.of_member[view->stacks.items[i].frame];
        if (!view->self_times[i])
            continue;
        if (row_of_class[class] == NONE)
            row_of_class[class] = vector_push(rows, {.frame = view_leaf(view, i)});
        row_of_stack[i] = row_of_class[class];
        if (activities[i] == ACTIVITY_EFFECTIVE &&
            view_function_of(view, view_leaf(view, i))->kind < FUNCTION_KERNEL)
            work[row_of_stack[i]] += view->self_times[i];
    }
    AUTO_VECTOR struct rank_times times = sum_by_rank(view, row_of_stack, (uint32_t)rows->count);
    AUTO_FREE struct spread *spreads = spread_over_ranks(view, &times, (uint32_t)rows->count);
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++)
        if (spreads[i].total)
            rows->items[kept++] =
                (struct row){rows->items[i].frame, spreads[i], 2 * work[i] > spreads[i].total};
    rows->count = kept;
    vector_sort(rows, by_gain);
}

struct error *build_imbalance(struct table *table, const struct report_request *request)
{
    TRY(check_has_ranks(table->view));
    struct key_list keys = keys_or_function(&request->keys);
    for (size_t i = 0; i < keys.count; i++)
        if (keys.items[i]->is_of_thread)
            return error_new("the imbalance report compares ranks, so it groups by code only.\n"
                             "Use: dwell report hotspots --group-by %s",
                             keys.items[i]->name);
    row_vector *rows = table->data = allocate(1, sizeof *rows);
    add_rows(rows, table->view, &keys);
    table->deinit_data = vector_deinit;
    table->row_count = rows->count;
    table->is_long = true;
    table->cell = cell;
    add_key_columns(table, &keys);
    table_add_column(table, "CPU Time", FIELD_TIME,
                     COLUMN_CPU_TIME | COLUMN_SELF_TIME | COLUMN_OPTIONAL);
    add_spread_columns(table, FIRST_OWN_FIELD, SPREAD_GAIN);
    add_detail_columns(table, &keys);
    return nullptr;
}
