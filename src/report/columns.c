#include "report/columns.h"

#include <stdio.h>

#include "query/confidence.h"

void add_key_columns(struct table *table, const struct key_list *keys)
{
    for (size_t i = 0; i < keys->count; i++)
        table_add_column(table, keys->items[i]->title, (int)key_id_of(keys->items[i]), COLUMN_KEY);
}

void add_detail_columns(struct table *table, const struct key_list *keys)
{
    static const struct {
        enum key_id key;
        unsigned flags;
    } details[] = {
        {KEY_FUNCTION, 0},
        {KEY_MODULE, 0},
        {KEY_MODULE_PATH, COLUMN_OPTIONAL},
        {KEY_FULL_NAME, COLUMN_DETAIL},
        {KEY_SOURCE_FILE, COLUMN_OPTIONAL},
        {KEY_SOURCE_PATH, COLUMN_OPTIONAL},
        {KEY_SOURCE_LINE, COLUMN_OPTIONAL},
        {KEY_START_ADDRESS, COLUMN_DETAIL},
        {KEY_THREAD, 0},
        {KEY_THREAD_ID, COLUMN_DETAIL},
        {KEY_PROCESS_ID, COLUMN_OPTIONAL},
    };
    unsigned wanted = 0, shown = 0;
    for (size_t i = 0; i < keys->count; i++) {
        wanted |= keys->items[i]->details;
        shown |= KEY_BIT(key_id_of(keys->items[i]));
    }
    for (size_t i = 0; i < COUNT_OF(details); i++) {
        enum key_id key = details[i].key;
        if (!(wanted & ~shown & KEY_BIT(key)))
            continue;
        /* A line is nothing without its file. Otherwise a function's file is where it is declared.
         */
        bool is_of_line = wanted & KEY_BIT(KEY_SOURCE_LINE) || shown & KEY_BIT(KEY_SOURCE_LINE);
        if (key == KEY_SOURCE_FILE)
            table_add_column(table, group_keys[key].title,
                             is_of_line || !(wanted & KEY_BIT(KEY_FULL_NAME))
                                 ? KEY_SOURCE_FILE
                                 : FIELD_DECLARING_FILE,
                             is_of_line ? 0 : details[i].flags);
        else
            table_add_column(table, group_keys[key].title, (int)key, details[i].flags);
    }
}

struct key_list keys_or_function(const struct key_list *keys)
{
    return keys && keys->count ? *keys : (struct key_list){{&group_keys[KEY_FUNCTION]}, 1};
}

void add_function_columns(struct table *table)
{
    struct key_list function = keys_or_function(nullptr);
    add_detail_columns(table, &function);
}

void add_range_columns(struct table *table)
{
    table_add_column(table, "95% Low", FIELD_LOW, COLUMN_CPU_TIME | COLUMN_DETAIL);
    table_add_column(table, "95% High", FIELD_HIGH, COLUMN_CPU_TIME | COLUMN_DETAIL);
}

static struct value name_cell(const struct table *table, const struct profile *profile,
                              const struct view_function *function)
{
    static thread_local char joined[2 * KIB];
    if (!table->is_for_reading)
        return text_value(function->name);
    /* The C library has aliases for half its functions. */
    int length = *function->other_names &&
                         !is_system_module(profile, &profile->modules.items[function->module])
                     ? snprintf(joined, sizeof joined, "%s (also %s)", function->label,
                                function->other_names)
                     : -1;
    return text_value(length > 0 && length < (int)sizeof joined ? joined : function->label);
}

static struct value function_cell_in(const struct table *table, const struct view *view,
                                     uint32_t function, int field)
{
    if (field == KEY_FUNCTION)
        return name_cell(table, view->profile, &view->functions.items[function]);
    if (field == FIELD_OTHER_NAMES)
        return text_value(view->functions.items[function].other_names);
    return function_value(view, function, field == FIELD_DECLARING_FILE ? KEY_SOURCE_FILE : field);
}

struct value function_cell(const struct table *table, uint32_t function, int field)
{
    return function_cell_in(table, table->view, function, field);
}

struct value subject_cell(const struct table *table, struct subject subject, int field)
{
    if (field == KEY_FUNCTION || field >= KEY_COUNT)
        return function_cell_in(table, subject.view, subject.frame->function, field);
    return key_value(&group_keys[field], subject);
}

struct value time_cell(const struct table *table, uint64_t time, int field)
{
    if (field == FIELD_TIME)
        return time_value(time);
    if (field == FIELD_SHARE)
        return percent_value(time, table->view->total_time);
    struct time_range range = sampling_range(table->view, time);
    if (field == FIELD_MARGIN)
        return time_value(MAX(time - range.low, range.high - time));
    return time_value(field == FIELD_LOW ? range.low : range.high);
}
