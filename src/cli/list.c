#include "base/clock.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/destination.h"
#include "cli/results.h"
#include "project/listing.h"
#include "report/format.h"
#include "report/render.h"
#include "result/folder.h"

enum list_field {
    LIST_NAME,
    LIST_TYPE,
    LIST_STATUS,
    LIST_FINALIZED,
    LIST_DATE,
    LIST_ELAPSED,
    LIST_CPU_TIME,
    LIST_SAMPLES,
    LIST_SIZE,
    LIST_COMMAND,
    LIST_FORM,
    LIST_PROBLEM,
    LIST_FIELD_COUNT,
};

/* The JSON keys are the summary's, where it has the same figure. */
static const struct {
    const char *title, *key;
    unsigned flags;
} fields[LIST_FIELD_COUNT] = {
    [LIST_NAME] = {"Result", "name", COLUMN_KEY | COLUMN_PROSE},
    [LIST_TYPE] = {"Type", "analysis", COLUMN_OPTIONAL},
    [LIST_STATUS] = {"Status", "status", COLUMN_PROSE},
    [LIST_FINALIZED] = {"Finalized", "finalized", COLUMN_OPTIONAL},
    [LIST_DATE] = {"Date", "start_time", COLUMN_PROSE},
    [LIST_ELAPSED] = {"Elapsed Time", "elapsed_seconds", 0},
    [LIST_CPU_TIME] = {"CPU Time", "cpu_seconds", COLUMN_OPTIONAL},
    [LIST_SAMPLES] = {"Samples", "samples", COLUMN_OPTIONAL},
    [LIST_SIZE] = {"Size", "result_bytes", COLUMN_OPTIONAL},
    [LIST_COMMAND] = {"Command", "command", COLUMN_PROSE},
    [LIST_FORM] = {"Form", "form", COLUMN_DETAIL},
    [LIST_PROBLEM] = {"Problem", "problem", COLUMN_DETAIL},
};

struct list_command {
    const char *folder;
    int format;
    struct listing listing;
    struct settings settings;
    struct arena strings;
};

static struct value printable_value(struct list_command *command, const char *text)
{
    AUTO_BUFFER struct buffer printable = {};
    text_make_printable(&printable, text);
    return text_value(arena_string(&command->strings, buffer_as_string(&printable)));
}

/* People get their own time zone; scripts get the summary's form. */
static struct value date_cell(struct list_command *command, uint64_t date)
{
    time_t seconds = (time_t)(date / SECOND);
    struct tm parts;
    char text[64];
    if (command->format == FORMAT_TEXT)
        strftime(text, sizeof text, "%F %R", localtime_r(&seconds, &parts));
    else
        strftime(text, sizeof text, "%F %T UTC", gmtime_r(&seconds, &parts));
    return printable_value(command, text);
}

static struct value size_cell(struct list_command *command, uint64_t size)
{
    if (command->format != FORMAT_TEXT)
        return count_value(size);
    AUTO_BUFFER struct buffer text = {};
    format_size(&text, size);
    return printable_value(command, buffer_as_string(&text));
}

static void fill_row(struct list_command *command, const struct listed_result *result,
                     struct value *row)
{
    row[LIST_NAME] = printable_value(command, result->path);
    row[LIST_STATUS] = text_value(result->status);
    row[LIST_SIZE] = size_cell(command, result->size);
    row[LIST_FORM] = text_value(result->is_archive ? "archive" : "folder");
    if (result->problem) {
        const char *message = result->problem->message;
        AUTO_FREE char *first_line = string_copy_part(message, strcspn(message, "\n"));
        row[LIST_PROBLEM] = printable_value(command, first_line);
        return;
    }
    const struct recording *outline = &result->outline;
    row[LIST_TYPE] = printable_value(command, outline->facts.analysis);
    row[LIST_FINALIZED] = text_value(result->is_finalized ? "yes" : "no");
    if (outline->facts.start_date)
        row[LIST_DATE] = date_cell(command, outline->facts.start_date);
    row[LIST_ELAPSED] = time_value(outline->progress.time);
    uint64_t counted = MAX(outline->progress.cpu_time, outline->end.charged_time);
    if (counted || !equal(outline->facts.sampler, SAMPLER_NAME_IMPORTED))
        row[LIST_CPU_TIME] = time_value(counted ?: outline->sample_count * outline->facts.interval);
    row[LIST_SAMPLES] = count_value(outline->sample_count);
    row[LIST_COMMAND] = printable_value(command, outline->facts.command);
}

static struct value list_cell(const struct table *table, size_t row, int field)
{
    return ((const struct value *)table->data)[row * LIST_FIELD_COUNT + (size_t)field];
}

static struct error *build_table(struct list_command *command, struct table *table)
{
    struct value *cells = allocate(command->listing.count * LIST_FIELD_COUNT + 1, sizeof *cells);
    for (size_t i = 0; i < command->listing.count; i++)
        fill_row(command, &command->listing.items[i], cells + i * LIST_FIELD_COUNT);
    static const struct profile no_profile;
    static const struct view no_samples = {.profile = &no_profile};
    *table = (struct table){.view = &no_samples,
                            .is_for_reading = command->format == FORMAT_TEXT,
                            .row_count = command->listing.count,
                            .cell = list_cell,
                            .data = cells};
    for (int i = 0; i < LIST_FIELD_COUNT; i++)
        table_add_column(table, command->format == FORMAT_JSON ? fields[i].key : fields[i].title, i,
                         fields[i].flags);
    return table_arrange(table, &(struct arrangement){});
}

static void write_text(struct list_command *command, struct output *output,
                       const struct table *table)
{
    if (table->row_count)
        render_text_table(output, table);
    for (size_t row = 0; row < table->row_count; row++)
        if (command->listing.items[row].problem)
            output_paragraph(output, "", list_cell(table, row, LIST_PROBLEM).text);
    const struct settings *settings = &command->settings;
    if (!settings->all.count)
        return;
    buffer_format(&output->pending, "%sSettings in %s%s:\n", table->row_count ? "\n" : "",
                  printable_value(command, settings->path).text,
                  settings->is_trusted ? "" : " (ignored)");
    vector_for (setting, &settings->all)
        buffer_format(&output->pending, "  %s = %s\n", setting_keys[setting->key],
                      printable_value(command, setting->value).text);
}

static json_t *json_from_settings(struct list_command *command)
{
    const struct settings *settings = &command->settings;
    if (!settings->path)
        return json_null();
    json_t *lists[] = {json_array(), json_array()}, *last_command = nullptr;
    vector_for (setting, &settings->all) {
        json_t *value = json_from_value(printable_value(command, setting->value));
        if (setting->key == SETTING_LAST_COMMAND) {
            json_decref(last_command);
            last_command = value;
        } else {
            json_array_append_new(lists[setting->key], value);
        }
    }
    return json_pack("{ss sb so so so?}", "path", printable_value(command, settings->path).text,
                     "applies", settings->is_trusted, "search_dirs", lists[SETTING_SEARCH_DIR],
                     "source_search_dirs", lists[SETTING_SOURCE_SEARCH_DIR], "last_command",
                     last_command);
}

static void write_json(struct list_command *command, struct output *output,
                       const struct table *table)
{
    json_t *results = json_array();
    for (size_t i = 0; i < table->row_count; i++) {
        const struct listed_result *result = &command->listing.items[i];
        json_t *row = json_from_row(table, i);
        if (!result->problem)
            json_object_set_new(row, fields[LIST_FINALIZED].key,
                                json_boolean(result->is_finalized));
        json_array_append_new(results, row);
    }
    render_json(output,
                json_pack("{so so}", "results", results, "settings", json_from_settings(command)),
                JSON_INDENT(2));
    output_end_line(output);
}

static struct error *write_list(struct list_command *command)
{
    TRY(listing_init(&command->listing, command->folder));
    CLEANUP(search_plan_deinit) struct search_plan plan = {};
    settings_init(&command->settings, command->folder);
    apply_settings(&command->settings, &plan);
    if (!command->listing.count)
        say("there is no result in %s.\nMake one: dwell collect hotspots -- PROGRAM",
            equal(command->folder, ".") ? "this folder" : command->folder);

    CLEANUP(table_deinit) struct table table;
    TRY(build_table(command, &table));
    struct destination destination;
    TRY(destination_open(&destination, nullptr));
    destination.output.format = command->format;
    if (command->format == FORMAT_TEXT)
        write_text(command, &destination.output, &table);
    else if (command->format == FORMAT_JSON)
        write_json(command, &destination.output, &table);
    else
        render_table(&destination.output, &table);
    return destination_close(&destination, nullptr);
}

static void list_command_deinit(struct list_command *command)
{
    listing_deinit(&command->listing);
    settings_deinit(&command->settings);
    arena_deinit(&command->strings);
}

int command_list(const struct command_line *line)
{
    const char *project = project_folder(line);
    AUTO_FREE char *given = line->operand ? path_within(project, line->operand) : nullptr;
    AUTO_FREE char *folder = without_end_slashes(given ?: project);
    CLEANUP(list_command_deinit) struct list_command command = {.folder = folder};
    struct error *error = option_choice(line, OPTION_FORMAT, &command.format);
    if (error)
        return fail(error, EXIT_USAGE);
    error = write_list(&command);
    return error ? fail(error, EXIT_FAILED) : 0;
}
