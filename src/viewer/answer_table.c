#include "base/text.h"
#include "profile/events.h"
#include "report/render.h"
#include "report/reports.h"
#include "viewer/answers.h"

#define USUAL_ROWS 200
#define MOST_ROWS 100000

const char *value_kind_name(enum value_kind kind)
{
    switch (kind) {
    case VALUE_BLANK:
        return "blank";
    case VALUE_UNKNOWN:
        return "unknown";
    case VALUE_TEXT:
        return "text";
    case VALUE_TIME:
        return "time";
    case VALUE_PERCENT:
        return "percent";
    case VALUE_ADDRESS:
        return "address";
    default:
        return "number";
    }
}

json_t *json_from_amount(const struct view *view, uint64_t amount)
{
    return view->profile->measure ? json_seconds(amount) : json_from_value(time_value(amount));
}

static bool row_holds(const struct table *table, size_t row, const char *text)
{
    vector_for (column, &table->columns) {
        struct value value =
            column->flags & COLUMN_KEY ? table_value(table, row, column) : BLANK_VALUE;
        if (value.kind == VALUE_TEXT && strcasestr(value.text, text))
            return true;
    }
    return false;
}

static void keep_rows_holding(struct table *table, const char *text)
{
    size_t kept = 0;
    for (size_t row = 0; row < table->shown_rows.count; row++)
        if (row_holds(table, row, text))
            table->shown_rows.items[kept++] = table->shown_rows.items[row];
    table->shown_rows.count = kept;
}

static bool is_wanted(const struct column *column, const json_t *question)
{
    bool is_named = field_flag(question, "allDetails");
    json_for (title, json_object_get(question, "details"))
        is_named |= equal(json_string_value(title) ?: "", column->title);
    return is_named || !(column->flags & COLUMN_DETAIL);
}

/* The page goes by a function's label, and has another place for its other names. */
static json_t *json_from_cell(const struct table *table, struct value value,
                              const struct column *column)
{
    if (value.kind == VALUE_TIME && table->view->profile->measure)
        return json_real((double)value.number / (double)SECOND);
    if (value.kind == VALUE_UNKNOWN)
        return json_string("[Unknown]");
    const char *others = value.kind == VALUE_TEXT && column->field == KEY_FUNCTION
                             ? strstr(value.text, " (also ")
                             : nullptr;
    return others ? json_stringn(value.text, (size_t)(others - value.text))
                  : json_from_value(value);
}

/* Adds its cell to each of the rows. */
static json_t *json_from_column(const struct table *table, const struct column *column,
                                json_t *rows, json_t *rough)
{
    enum value_kind kind = VALUE_BLANK;
    for (size_t row = 0; row < json_array_size(rows); row++) {
        struct value value = table_value(table, row, column);
        kind = MAX(kind, value.kind);
        json_array_append_new(json_array_get(rows, row),
                              json_from_cell(table, value, column) ?: json_null());
        if (value.is_rough)
            json_array_append_new(rough, json_pack("[is]", (int)row, column->title));
    }
    bool is_amount = kind == VALUE_TIME && column->flags & COLUMN_CPU_TIME;
    const struct group_key *key;
    bool is_of_key = !failed(key_find(column->title, &key));
    return json_pack("{ss ss ss* sb sb sb}", "title", column->title, "kind",
                     is_amount ? "amount" : value_kind_name(kind), "key",
                     is_of_key && !key->is_of_wait ? key->name : nullptr, "namesRow",
                     column->flags & COLUMN_KEY, "hasBar", column->flags & COLUMN_BAR, "isProse",
                     column->flags & COLUMN_PROSE);
}

static void add_texts(json_t *list, const string_vector *texts)
{
    vector_for (text, texts)
        json_array_append_new(list, json_printable(*text));
}

json_t *json_from_table(struct table *table, const json_t *question)
{
    const char *search = field_text(question, "search", "");
    if (*search)
        keep_rows_holding(table, search);
    size_t limit = (size_t)field_number(question, "limit", USUAL_ROWS, MOST_ROWS);
    json_t *rows = json_array();
    for (size_t row = 0; row < MIN(limit, table->shown_rows.count); row++)
        json_array_append_new(rows, json_array());
    json_t *columns = json_array(), *details = json_array(), *rough = json_array();
    vector_for (column, &table->columns) {
        if (column->flags & COLUMN_DETAIL)
            json_array_append_new(details, json_string(column->title));
        if (is_wanted(column, question))
            json_array_append_new(columns, json_from_column(table, column, rows, rough));
    }
    json_t *notes = json_array(), *warnings = json_array();
    add_texts(notes, &table->notes);
    add_texts(warnings, &table->warnings);
    add_texts(warnings, &table->view->notices);
    return json_pack("{so so so so sI sb so so so}", "rough", rough, "columns", columns, "details",
                     details, "rows", rows, "rowCount", (json_int_t)table->shown_rows.count,
                     "canSort", table->order != ROWS_BLOCKS, "total",
                     json_seconds(table->view->total_time), "notes", notes, "warnings", warnings);
}

static struct error *build(struct table *table, const char *name, struct survey *survey,
                           const struct report_request *request)
{
    const struct report_type *type = nullptr;
    for (size_t i = 0; i < report_type_count; i++)
        type = equal(name, report_types[i].name) ? &report_types[i] : type;
    for (size_t i = 0; i < request->keys.count; i++)
        if (request->keys.items[i]->is_of_wait &&
            (!type || !type->takes_wait_keys || request->view_count > 1))
            return error_new("only waits can be grouped by %s.", request->keys.items[i]->name);
    if (request->view_count > 1)
        return check_same_measure(request->views[0].profile, request->views[1].profile)
                   ?: build_difference(table, request);
    if (equal(name, "functions"))
        return build_function_list(table, survey);
    if (equal(name, "source"))
        return build_source(table, request);
    if (equal(name, "assembly"))
        return build_assembly(table, request);
    return type && type->build ? type->build(table, request)
                               : error_new("there is no report '%s'.", name);
}

struct error *answer_table(struct survey *survey, const json_t *question, json_t **answer)
{
    const json_t *function = json_object_get(question, "function");
    const char *module = field_text(function, "module", "");
    CLEANUP(search_plan_deinit) struct search_plan no_folders = {};
    struct report_request request = {
        .views = survey->views,
        .view_count = survey->view_count,
        .source_object = {field_text(function, "label", ""), *module ? module : nullptr},
        .search_plan = survey->search_plan ?: &no_folders,
        .arrangement.keeps_details = true,
    };
    json_for (name, json_object_get(question, "keys"))
        if (request.keys.count < KEY_COUNT)
            TRY(key_find(json_string_value(name) ?: "", &request.keys.items[request.keys.count++]));

    struct view views[2];
    memcpy(views, survey->views, survey->view_count * sizeof *views);
    if (request.keys.count && request.keys.items[0]->is_of_thread) {
        views->grid = survey_grid(survey);
        request.views = views;
    }
    CLEANUP(table_deinit) struct table table = {
        .view = request.views, .is_for_reading = true, .keeps_times = true};
    TRY(build(&table, field_text(question, "report", ""), survey, &request));
    CLEANUP(arrangement_deinit) struct arrangement arrangement = request.arrangement;
    /* The page keeps its order when it goes to a grouping that lacks the column. */
    vector_for (column, &table.columns)
        if (equal(column->title, field_text(question, "sort", "")) && !arrangement.sorts.count)
            vector_push(&arrangement.sorts,
                        {string_copy(column->title), field_flag(question, "descending")});
    TRY(table_arrange(&table, &arrangement));
    *answer = json_from_table(&table, question);
    return nullptr;
}
