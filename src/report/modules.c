#include "base/text.h"
#include "report/columns.h"
#include "report/reports.h"

enum {
    FIELD_KNOWN = FIRST_OWN_FIELD,
    FIELD_IDENTITY,
    FIELD_BINARY,
    FIELD_DEBUG_FILE,
    FIELD_SEARCH,
};

struct row {
    uint32_t module;
    uint64_t time;
    bool has_names, is_real;
};

struct rows {
    VECTOR(struct row) list;
    struct buffer search;
};

static const char *what_is_known(const struct profile_module *module, const struct row *row)
{
    static const char *const by_source[NAME_SOURCE_COUNT] = {
        [NAMES_NONE] = "nothing: not found",
        [NAMES_FROM_BOUNDS] = "exported names only",
        [NAMES_FROM_SYMBOLS] = "names",
        [NAMES_FROM_LINES] = "names, lines",
        [NAMES_FROM_DWARF] = "names, lines, inlined calls",
    };
    if (module->kind == MODULE_FILE || module->kind == MODULE_VDSO)
        return by_source[module->best_source];
    return row->has_names ? "names" : "time only";
}

static bool is_incomplete(const struct profile_module *module)
{
    return module->kind == MODULE_FILE && module->best_source < NAMES_FROM_DWARF;
}

/* The caller frees them. */
static string_vector search_story(const struct profile *profile,
                                  const struct profile_module *module)
{
    string_vector lines = {};
    if (module->trouble)
        vector_push(&lines, string_format("The collector could not read it: %s",
                                          profile_text(profile, module->trouble)));
    for (uint32_t i = 0; i < module->note_count; i++) {
        const struct profile_note *note = &profile->notes.items[module->first_note + i];
        vector_push(&lines, string_format("%s %s", profile_text(profile, note->place),
                                          profile_text(profile, note->outcome)));
    }
    if (module->missing_part)
        vector_push(&lines, string_format("%s, with its inlined calls, was not found",
                                          profile_text(profile, module->missing_part)));
    return lines;
}

static struct value search_cell(struct rows *rows, const struct profile *profile,
                                const struct profile_module *module)
{
    CLEANUP(string_vector_deinit) string_vector lines = search_story(profile, module);
    rows->search.count = 0;
    vector_for (line, &lines)
        buffer_format(&rows->search, "%s%s", rows->search.count ? "; " : "", *line);
    return text_value(buffer_as_string(&rows->search));
}

static struct value cell(const struct table *table, size_t index, int field)
{
    struct rows *rows = table->data;
    const struct row *row = &rows->list.items[index];
    const struct profile *profile = table->view->profile;
    const struct profile_module *module = &profile->modules.items[row->module];
    switch (field) {
    case KEY_MODULE:
        return text_value(profile_text(profile, module->name));
    case KEY_MODULE_PATH:
        return text_value(profile_text(profile, module->path));
    case FIELD_KNOWN:
        return text_value(what_is_known(module, row));
    case FIELD_IDENTITY:
        return text_or_unknown(profile_text(profile, module->identity));
    case FIELD_BINARY:
        return text_value(profile_text(profile, module->binary_path));
    case FIELD_DEBUG_FILE:
        return text_value(profile_text(profile, module->debug_path));
    case FIELD_SEARCH:
        return is_incomplete(module) ? search_cell(rows, profile, module) : BLANK_VALUE;
    default:
        return time_cell(table, row->time, field);
    }
}

static int by_most_time(const void *a, const void *b)
{
    const struct row *left = a, *right = b;
    return COMPARE(right->time, left->time) ?: COMPARE(left->module, right->module);
}

static void find_rows(struct rows *rows, const struct view *view)
{
    for (uint32_t i = 0; i < view->profile->modules.count; i++)
        vector_push(&rows->list, {.module = i});
    AUTO_FREE uint64_t *totals = view_total_times(view);
    for (uint32_t i = 0; i < view->stacks.count; i++) {
        const struct view_function *function = view_function_of(view, view_leaf(view, i));
        struct row *row = &rows->list.items[function->module];
        row->time += view->self_times[i];
        row->has_names |= function->kind == FUNCTION_NAMED;
        row->is_real |= totals[i] && function->kind != FUNCTION_TRUNCATED;
    }
    size_t kept = 0;
    vector_for (row, &rows->list)
        if (row->is_real || row->time)
            rows->list.items[kept++] = *row;
    rows->list.count = kept;
    vector_sort(&rows->list, by_most_time);
}

static void add_search_notes(struct table *table, const struct rows *rows)
{
    const struct profile *profile = table->view->profile;
    vector_for (row, &rows->list) {
        const struct profile_module *module = &profile->modules.items[row->module];
        if (!is_incomplete(module))
            continue;
        vector_push(&table->notes, string_copy(""));
        vector_push(
            &table->notes,
            string_format("%s, build %s:", profile_text(profile, module->name),
                          module->identity ? profile_text(profile, module->identity) : "unknown"));
        CLEANUP(string_vector_deinit) string_vector lines = search_story(profile, module);
        vector_for (line, &lines)
            vector_push(&table->notes, string_format("  %s", *line));
    }
    if (!table->notes.count)
        return;
    vector_push(&table->notes, string_copy(""));
    vector_push(
        &table->notes,
        string_copy(
            "To look elsewhere, run dwell finalize with --search-dir DIR or --debuginfod."));
}

static void rows_deinit(void *data)
{
    struct rows *rows = data;
    vector_deinit(&rows->list);
    vector_deinit(&rows->search);
}

struct error *build_modules(struct table *table, const struct report_request *)
{
    struct rows *rows = table->data = allocate(1, sizeof *rows);
    table->deinit_data = rows_deinit;
    find_rows(rows, table->view);
    add_search_notes(table, rows);
    table->row_count = rows->list.count;
    table->cell = cell;

    table_add_column(table, "Module", KEY_MODULE, COLUMN_KEY);
    table_add_column(table, "CPU Time", FIELD_TIME, COLUMN_CPU_TIME | COLUMN_SELF_TIME);
    table_add_column(table, table->is_for_reading ? "Share" : "% of CPU Time(%)", FIELD_SHARE,
                     COLUMN_BAR);
    table_add_column(table, "Known", FIELD_KNOWN, COLUMN_PROSE);
    table_add_column(table, "Module Path", KEY_MODULE_PATH, COLUMN_OPTIONAL);
    table_add_column(table, "Build ID", FIELD_IDENTITY, COLUMN_DETAIL);
    table_add_column(table, "Binary Used", FIELD_BINARY, COLUMN_DETAIL);
    table_add_column(table, "Debug File Used", FIELD_DEBUG_FILE, COLUMN_DETAIL);
    table_add_column(table, "Places Tried", FIELD_SEARCH, COLUMN_DETAIL | COLUMN_PROSE);
    add_range_columns(table);
    return nullptr;
}
