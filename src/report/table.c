#include "report/table.h"

#include "base/text.h"
#include "report/format.h"

#define MOST_SORT_COLUMNS 3

void arrangement_deinit(struct arrangement *arrangement)
{
    vector_for (sort, &arrangement->sorts)
        free(sort->column);
    vector_deinit(&arrangement->sorts);
    string_vector_deinit(&arrangement->columns);
}

/* The event that stands in for CPU time, or null. */
static const char *measure_of(const struct table *table)
{
    return table->view && table->view->profile && !table->keeps_times
               ? table->view->profile->measure
               : nullptr;
}

void table_add_column(struct table *table, const char *title, int field, unsigned flags)
{
    const char *words = measure_of(table) ? strstr(title, "CPU Time") : nullptr;
    if (words)
        title = arena_format(&table->titles, "%.*s%s%s", (int)(words - title), title,
                             measure_of(table), words + strlen("CPU Time"));
    if (measure_of(table) && equal(title, "Total Time"))
        title = arena_format(&table->titles, "Total %s", measure_of(table));
    if (table->is_for_reading || !(flags & COLUMN_TEXT_ONLY))
        vector_push(&table->columns, {title, field, flags});
}

static struct value shown_as(const struct table *table, struct value value)
{
    if (value.kind == VALUE_TIME && table->show_as == SHOW_PERCENT)
        value = (struct value){VALUE_PERCENT,
                               .percent = (double)value.number *
                                          percent_value(1, table->view->total_time).percent};
    if (value.kind == VALUE_TIME && (table->show_as == SHOW_SAMPLES || measure_of(table)))
        value.kind = VALUE_COUNT;
    return value;
}

struct value table_value(const struct table *table, size_t shown, const struct column *column)
{
    struct value value = table->cell(table, table->shown_rows.items[shown], column->field);
    return column->flags & COLUMN_CPU_TIME ? shown_as(table, value) : value;
}

uint32_t table_depth(const struct table *table, size_t shown)
{
    return table->order == ROWS_TREE ? table->depth(table, table->shown_rows.items[shown]) : 0;
}

static struct error *no_such_column(const struct table *table, const char *name)
{
    AUTO_BUFFER struct buffer titles = {};
    vector_for (column, &table->columns)
        buffer_format(&titles, "%s%s", titles.count ? ", " : "", column->title);
    return error_new("this report has no column '%s'.\nChoose from: %s", name,
                     buffer_as_string(&titles));
}

static const struct column *find_column(const struct table *table, const char *name)
{
    const struct group_key *key = nullptr;
    const char *title = failed(key_find(name, &key)) ? name : key->title;
    if (same_word(name, "CPU Time:Self") || same_word(name, "CPU Time"))
        vector_for (column, &table->columns)
            if (column->flags & COLUMN_SELF_TIME)
                return column;
    vector_for (column, &table->columns)
        if (same_word(column->title, title))
            return column;
    vector_for (column, &table->columns)
        if (strcasestr(column->title, name))
            return column;
    return nullptr;
}

struct sorting {
    const struct table *table;
    size_t count;
    int fields[MOST_SORT_COLUMNS], signs[MOST_SORT_COLUMNS];
};

static int compare_rows(const void *a, const void *b, void *context)
{
    const struct sorting *sorting = context;
    const struct table *table = sorting->table;
    uint32_t left_row = *(const uint32_t *)a, right_row = *(const uint32_t *)b;
    for (size_t i = 0; i < sorting->count; i++) {
        /* A cell's text lasts only until the next cell is asked for. */
        struct value left = table->cell(table, left_row, sorting->fields[i]);
        AUTO_FREE char *left_text = left.kind == VALUE_TEXT ? string_copy(left.text) : nullptr;
        struct value right = table->cell(table, right_row, sorting->fields[i]);
        int order = left.kind != right.kind ? COMPARE(left.kind, right.kind)
                    : left_text             ? strcmp(left_text, right.text)
                    : left.kind == VALUE_PERCENT || left.kind == VALUE_RATIO
                        ? COMPARE(left.percent, right.percent)
                        : COMPARE(left.number, right.number);
        if (order)
            return order * sorting->signs[i];
    }
    return COMPARE(left_row, right_row);
}

/* Puts sorted rows back under their parents, so that only siblings change places. */
static void restore_tree(struct table *table)
{
    size_t count = table->row_count, top = count;
    AUTO_FREE uint32_t *parents = allocate_indexes(count);
    AUTO_FREE uint32_t *first_child = allocate_indexes(count + 1);
    AUTO_FREE uint32_t *next_sibling = allocate_indexes(count);
    for (uint32_t row = 0; row < count; row++) {
        uint32_t parent = row ? row - 1 : (uint32_t)top;
        while (parent != top && table->depth(table, parent) >= table->depth(table, row))
            parent = parents[parent];
        parents[row] = parent;
    }
    for (size_t i = count; i--;) {
        uint32_t row = table->shown_rows.items[i];
        next_sibling[row] = first_child[parents[row]];
        first_child[parents[row]] = row;
    }
    uint32_t row = first_child[top];
    for (size_t i = 0; i < count; i++) {
        table->shown_rows.items[i] = row;
        if (first_child[row] != NONE) {
            row = first_child[row];
            continue;
        }
        while (parents[row] != top && next_sibling[row] == NONE)
            row = parents[row];
        row = next_sibling[row];
    }
}

static struct error *sort_rows(struct table *table, const struct arrangement *arrangement)
{
    if (!arrangement->sorts.count)
        return nullptr;
    if (table->order == ROWS_BLOCKS)
        return error_new("this report's rows come in blocks, which cannot be sorted.\n"
                         "Leave the option out, or narrow the report with --filter.");
    if (arrangement->sorts.count > MOST_SORT_COLUMNS)
        return error_new("a report can be sorted by at most %d columns.", MOST_SORT_COLUMNS);
    struct sorting sorting = {.table = table};
    vector_for (sort, &arrangement->sorts) {
        const struct column *column = find_column(table, sort->column);
        if (!column)
            return no_such_column(table, sort->column);
        sorting.fields[sorting.count] = column->field;
        sorting.signs[sorting.count++] = sort->descending ? -1 : 1;
    }
    qsort_r(table->shown_rows.items, table->row_count, sizeof(uint32_t), compare_rows, &sorting);
    if (table->order == ROWS_TREE)
        restore_tree(table);
    return nullptr;
}

static void cut_rows(struct table *table, const struct arrangement *arrangement)
{
    const struct column *self_time = nullptr;
    vector_for (column, &table->columns)
        self_time = column->flags & COLUMN_SELF_TIME ? column : self_time;
    size_t limit =
        arrangement->limit ? MIN(arrangement->limit, table->row_count) : table->row_count;
    bool has_threshold =
        self_time && arrangement->cumulative_percent > 0 && arrangement->cumulative_percent < 100;
    if (limit == table->row_count && !has_threshold)
        return;

    uint64_t total = table->rows_time ?: table->view->total_time, time = 0;
    size_t kept = 0;
    while (kept < limit &&
           !(has_threshold && 100 * share_of(time, total) >= arrangement->cumulative_percent)) {
        struct value value =
            self_time ? table->cell(table, table->shown_rows.items[kept], self_time->field)
                      : BLANK_VALUE;
        time += value.kind == VALUE_TIME ? (uint64_t)value.number : 0;
        kept++;
    }
    table->shown_rows.count = kept;
    if (kept == table->row_count)
        return;
    struct buffer note = {};
    buffer_format(&note, "%zu more row%s", table->row_count - kept,
                  plural(table->row_count - kept));
    if (self_time) {
        buffer_text(&note, ", with ");
        struct value rest = time_value(subtract_or_zero(total, time));
        format_for_reading(&note,
                           self_time->flags & COLUMN_CPU_TIME ? shown_as(table, rest) : rest);
    }
    buffer_text(&note, has_threshold ? "." : ". To see all: --limit 0");
    vector_push(&table->notes, buffer_as_string(&note));
}

static struct error *choose_columns(struct table *table, const struct arrangement *arrangement)
{
    vector_for (name, &arrangement->columns)
        if (!find_column(table, *name))
            return no_such_column(table, *name);
    AUTO_FREE bool *is_chosen = allocate(table->columns.count, sizeof *is_chosen);
    vector_for (name, &arrangement->columns) {
        is_chosen[find_column(table, *name) - table->columns.items] = true;
        for (size_t i = 0; i < table->columns.count; i++)
            is_chosen[i] |= strcasestr(table->columns.items[i].title, *name) != nullptr;
    }
    size_t kept = 0;
    for (size_t i = 0; i < table->columns.count; i++) {
        struct column column = table->columns.items[i];
        bool is_usual =
            !table->is_for_reading || arrangement->keeps_details || !(column.flags & COLUMN_DETAIL);
        column.flags &= is_chosen[i] ? ~(unsigned)COLUMN_OPTIONAL : ~0u;
        if (is_chosen[i] || (column.flags & COLUMN_KEY) ||
            (is_usual && !arrangement->columns.count))
            table->columns.items[kept++] = column;
    }
    table->columns.count = kept;
    return nullptr;
}

struct error *table_arrange(struct table *table, const struct arrangement *arrangement)
{
    table->show_as = arrangement->show_as;
    uint32_t *rows = vector_extend(&table->shown_rows, table->row_count);
    for (uint32_t i = 0; i < table->row_count; i++)
        rows[i] = i;
    TRY(sort_rows(table, arrangement));
    cut_rows(table, arrangement);
    return choose_columns(table, arrangement);
}

void table_deinit(struct table *table)
{
    if (table->deinit_data)
        table->deinit_data(table->data);
    free(table->data);
    vector_deinit(&table->columns);
    arena_deinit(&table->titles);
    vector_deinit(&table->shown_rows);
    string_vector_deinit(&table->notes);
    string_vector_deinit(&table->warnings);
}
