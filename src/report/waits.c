/* The waits, and the critical path: both are cells, grouped by the same keys. */
#include "query/critical_path.h"
#include "query/user_code.h"
#include "report/columns.h"
#include "report/threading_reports.h"

#define STACKS_SHOWN 3
#define FRAMES_SHOWN 8

enum {
    FIELD_COUNT = FIRST_OWN_FIELD,
    FIELD_STATE,
};

struct rows {
    struct waits waits;
    struct wait_cells cells;
};

static void rows_deinit(void *data)
{
    struct rows *rows = data;
    waits_deinit(&rows->waits);
    vector_deinit(&rows->cells);
}

struct error *check_has_waits(const struct profile *profile)
{
    if (has_waits(profile))
        return nullptr;
    return error_new("%s has no waits: it is of the %s analysis.\nTo collect them: dwell collect "
                     "threading -- PROGRAM",
                     profile->result, profile->facts.analysis);
}

static struct value cell(const struct table *table, size_t row, int field)
{
    const struct rows *rows = table->data;
    const struct wait_cell *own = &rows->cells.items[row];
    switch (field) {
    case FIELD_TIME:
        return time_value(own->time);
    case FIELD_SHARE:
        return percent_value(own->time, table->rows_time);
    case FIELD_COUNT:
        return count_value(own->count);
    case FIELD_STATE:
        return text_value(path_state_name(own->state));
    default:
        return wait_cell_value(&rows->waits, own, field);
    }
}

static bool has_key(const struct key_list *keys, enum key_id key)
{
    bool is_there = false;
    for (size_t i = 0; i < keys->count; i++)
        is_there |= key_id_of(keys->items[i]) == key;
    return is_there;
}

static void add_unless_key(struct table *table, const struct key_list *keys, enum key_id key,
                           unsigned flags)
{
    if (!has_key(keys, key))
        table_add_column(table, group_keys[key].title, (int)key, flags);
}

static struct rows *begin_table(struct table *table, const struct key_list *keys)
{
    struct rows *rows = table->data = allocate(1, sizeof *rows);
    table->deinit_data = rows_deinit;
    table->cell = cell;
    table->is_long = true;
    waits_init(&rows->waits, table->view);
    add_key_columns(table, keys);
    vector_for (column, &table->columns)
        column->flags |=
            column->field == KEY_STACK || column->field == KEY_HOLDER_STACK ? COLUMN_PROSE : 0;
    return rows;
}

static void end_table(struct table *table, const struct key_list *keys)
{
    const struct rows *rows = table->data;
    table->row_count = rows->cells.count;
    if (!table->row_count && table->view->options->filters.count)
        vector_push(&table->warnings,
                    string_copy("nothing passes the filters.\nTo see the values that a key has: "
                                "dwell report waits --group-by KEY"));
    vector_for (each, &rows->cells)
        table->rows_time += each->time;
    if (has_key(keys, KEY_SYNC_OBJECT))
        add_unless_key(table, keys, KEY_WAIT_TYPE, COLUMN_OPTIONAL);
    if (has_key(keys, KEY_FUNCTION) || has_key(keys, KEY_SOURCE_LINE)) {
        add_unless_key(table, keys, KEY_MODULE, COLUMN_DETAIL);
        add_unless_key(table, keys, KEY_SOURCE_FILE,
                       has_key(keys, KEY_SOURCE_LINE) ? 0 : COLUMN_DETAIL);
    }
}

static void note_stack(struct table *table, const char *title, uint32_t stack)
{
    const struct rows *rows = table->data;
    uint32_t frame = frame_of_user(&rows->waits, stack);
    if (frame == NONE)
        return;
    struct buffer text = {};
    buffer_format(&text, "  %s ", title);
    describe_frame(&text, table->view, frame);
    buffer_text(&text, ": ");
    describe_stack(&text, table->view, stack, FRAMES_SHOWN);
    vector_push(&table->notes, buffer_as_string(&text));
}

static void note_stacks(struct table *table)
{
    const struct rows *rows = table->data;
    size_t shown = 0;
    vector_for (each, &rows->cells) {
        if (each->stack == NONE || each->holder_stack == NONE || each->kind == WAIT_JOIN ||
            shown++ >= STACKS_SHOWN)
            continue;
        if (shown == 1)
            vector_push(&table->notes, string_copy("The commonest stacks of the first rows. For "
                                                   "all: --group-by callstack,holder-stack"));
        vector_push(
            &table->notes,
            string_format("%s:", wait_cell_value(&rows->waits, each, KEY_SYNC_OBJECT).text));
        note_stack(table, "waiting at", each->stack);
        note_stack(table, is_lock(each->kind) ? "held by" : "woken from", each->holder_stack);
    }
}

struct error *build_waits(struct table *table, const struct report_request *request)
{
    TRY(check_has_waits(table->view->profile));
    struct key_list usual = {
        {&group_keys[KEY_SYNC_OBJECT], &group_keys[KEY_FUNCTION], &group_keys[KEY_HOLDER]}, 3};
    const struct key_list *keys = request->keys.count ? &request->keys : &usual;
    struct rows *rows = begin_table(table, keys);
    rows->cells = group_waits(&rows->waits, keys);
    table_add_column(table, "Wait Time", FIELD_TIME, COLUMN_SELF_TIME);
    table_add_column(table, "Wait Count", FIELD_COUNT, 0);
    end_table(table, keys);
    if (keys == &usual) {
        add_unless_key(table, keys, KEY_STACK, COLUMN_DETAIL | COLUMN_PROSE);
        add_unless_key(table, keys, KEY_HOLDER_STACK, COLUMN_DETAIL | COLUMN_PROSE);
        note_stacks(table);
    }
    return nullptr;
}

struct error *build_critical_path(struct table *table, const struct report_request *request)
{
    TRY(check_has_waits(table->view->profile));
    struct key_list usual = {{&group_keys[KEY_FUNCTION], &group_keys[KEY_SYNC_OBJECT]}, 2};
    const struct key_list *keys = request->keys.count ? &request->keys : &usual;
    struct rows *rows = begin_table(table, keys);
    CLEANUP(cell_sums_deinit) struct cell_sums path = {};
    find_critical_path(&rows->waits, &path);
    rows->cells = group_cells(&rows->waits, &path, keys);
    table_add_column(table, "State", FIELD_STATE, COLUMN_KEY | COLUMN_PROSE);
    table_add_column(table, "Critical Time", FIELD_TIME, COLUMN_SELF_TIME);
    table_add_column(table, "Share", FIELD_SHARE, COLUMN_TEXT_ONLY | COLUMN_BAR);
    end_table(table, keys);
    return nullptr;
}
