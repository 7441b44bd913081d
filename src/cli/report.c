#include "base/clock.h"
#include "base/text.h"
#include "cli/collect_options.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/destination.h"
#include "cli/query_options.h"
#include "cli/results.h"
#include "query/confidence.h"
#include "report/event_reports.h"
#include "report/reports.h"

#define MOST_BINS 100000

struct report_command {
    const struct report_type *type;
    struct report_request request;
    struct view_options view_options;
    const char *names[2];
    int format;
    bool is_page;
    double width, slowdown_limit; /* negative if not given */
    struct opened_result results[2];
    struct view views[2];
};

static struct error *read_type(const char *name, const struct report_type **type)
{
    AUTO_BUFFER struct buffer choices = {};
    for (*type = report_types; *type < report_types + report_type_count; ++*type) {
        if (!name || same_word(name, (*type)->name))
            return nullptr;
        buffer_format(&choices, "%s%s", choices.count ? ", " : "", (*type)->name);
    }
    return error_new("unknown report type '%s'.\nThe types are: %s", name,
                     buffer_as_string(&choices));
}

static struct error *read_keys(const char *list, struct key_list *keys)
{
    CLEANUP(string_vector_deinit) string_vector names = text_split(list, ",");
    vector_for (name, &names) {
        const struct group_key *key;
        TRY(key_find(*name, &key));
        bool is_known = false;
        for (size_t i = 0; i < keys->count; i++)
            is_known |= keys->items[i] == key;
        if (!is_known)
            keys->items[keys->count++] = key;
    }
    return nullptr;
}

static struct error *read_knob(const char *setting, struct report_command *command)
{
    const char *value;
    if ((value = setting_value(setting, "show-issues"))) {
        bool shows;
        TRY(parse_switch("show-issues", value, &shows));
        command->request.hides_shortfalls = !shows;
        return nullptr;
    }
    if ((value = setting_value(setting, "bin-count"))) {
        double count;
        TRY(parse_number("bin-count", value, "", 1, MOST_BINS, &count));
        command->request.bin_count = (uint32_t)count;
        return nullptr;
    }
    if ((value = setting_value(setting, "start")))
        return parse_seconds("start", value, &command->view_options.begin_time);
    if ((value = setting_value(setting, "end")))
        return parse_seconds("end", value, &command->view_options.end_time);
    if ((value = setting_value(setting, "group-by") ?: setting_value(setting, "column-by")))
        return same_word(value, "CPUTime") ? nullptr : read_keys(value, &command->request.keys);
    return error_new("unknown report knob '%s'.\nThe knobs are: %s", setting,
                     options[OPTION_REPORT_KNOB].description);
}

static struct error *read_arrangement(const struct command_line *line,
                                      struct arrangement *arrangement)
{
    vector_for (given, &line->given) {
        bool is_sort = given->id == OPTION_SORT_ASC || given->id == OPTION_SORT_DESC;
        if (!is_sort && given->id != OPTION_COLUMN)
            continue;
        AUTO_VECTOR string_vector names = text_split(given->value, ",");
        vector_for (name, &names) {
            if (is_sort)
                vector_push(&arrangement->sorts, {*name, given->id == OPTION_SORT_DESC});
            else
                vector_push(&arrangement->columns, *name);
        }
    }
    double limit = 0;
    int show_as = SHOW_VALUES;
    TRY(option_number(line, OPTION_LIMIT, 0, UINT32_MAX, &limit));
    TRY(option_number(line, OPTION_CUMULATIVE_THRESHOLD, 0, 100, &arrangement->cumulative_percent));
    TRY(option_choice(line, OPTION_SHOW_AS, &show_as));
    arrangement->limit = (size_t)limit;
    arrangement->show_as = show_as;
    return nullptr;
}

static struct error *read_results(const struct command_line *line, struct report_command *command)
{
    size_t count = 0;
    for_each_value (given, line, OPTION_RESULT_DIR) {
        if (count == COUNT_OF(command->names))
            return error_new("a report takes one result, or two for their difference.");
        command->names[count++] = given->value;
    }
    command->request.views = command->views;
    command->request.warn = warn;
    command->request.view_count = MAX(count, 1);
    if (count > 1 && !command->type->can_compare)
        return error_new("the %s report takes one result.\n"
                         "For the difference of two: dwell report hotspots -r BEFORE -r AFTER",
                         command->type->name);
    if (count < 2 && command->slowdown_limit >= 0)
        return error_new("--fail-if-slower needs two results.\n"
                         "Use: dwell report hotspots -r BEFORE -r AFTER --fail-if-slower PERCENT");
    return nullptr;
}

static struct error *read_source_object(const struct command_line *line,
                                        struct report_command *command)
{
    struct report_request *request = &command->request;
    struct wanted_function *wanted = &request->source_object;
    if (!option_value(line, OPTION_SOURCE_OBJECT))
        return nullptr;
    for_each_value (given, line, OPTION_SOURCE_OBJECT) {
        const char *name = setting_value(given->value, "function");
        const char *module = setting_value(given->value, "module");
        if (!name && !module)
            return error_new("--source-object takes function=NAME, and also module=NAME; not '%s'.",
                             given->value);
        wanted->name = name ?: wanted->name;
        wanted->module = module ?: wanted->module;
    }
    if (!wanted->name || !*wanted->name)
        return error_new("--source-object needs a function.\nAdd: --source-object function=NAME");
    if (command->type->build == build_hw_events) {
        narrow_to_source_object(request, &command->view_options);
        return nullptr;
    }
    if (command->type->build != build_hotspots || request->view_count > 1)
        return error_new("--source-object is for the hotspots report of one result.\n"
                         "Use: dwell report hotspots --source-object function=NAME");
    const struct key_list *keys = &request->keys;
    if (keys->count > 1 || (keys->count && key_id_of(keys->items[0]) != KEY_ADDRESS &&
                            key_id_of(keys->items[0]) != KEY_SOURCE_LINE))
        return error_new(
            "--source-object shows source lines, or assembly with --group-by address.\n"
            "To narrow it by another key, use --filter.");
    request->search_plan = &command->results[0].plan;
    return nullptr;
}

static struct error *read_command(const struct command_line *line, struct report_command *command)
{
    TRY(read_type(line->operand, &command->type));
    TRY(read_view_options(line, &command->view_options));
    TRY(read_arrangement(line, &command->request.arrangement));
    command->view_options.counts_samples = command->request.arrangement.show_as == SHOW_SAMPLES;
    for_each_value (given, line, OPTION_GROUP_BY)
        TRY(read_keys(given->value, &command->request.keys));
    for_each_value (given, line, OPTION_REPORT_KNOB)
        TRY(read_knob(given->value, command));
    command->format = option_value(line, OPTION_CSV_DELIMITER) ? FORMAT_CSV : FORMAT_TEXT;
    command->is_page = same_word(option_value(line, OPTION_FORMAT) ?: "", "html");
    if (!command->is_page)
        TRY(option_choice(line, OPTION_FORMAT, &command->format));
    command->request.is_for_vtunes_parsers = acts_as_vtune();
    TRY(option_number(line, OPTION_REPORT_WIDTH, 0, UINT16_MAX, &command->width));
    TRY(option_number(line, OPTION_FAIL_IF_SLOWER, 0, 1e6, &command->slowdown_limit));
    TRY(read_frame_thresholds(line, &command->request.slow_frame_time,
                              &command->request.fast_frame_time));
    TRY(read_results(line, command));
    return read_source_object(line, command);
}

static const char *delimiter_named(const char *name)
{
    static const char *const names[][2] = {
        {"comma", ","}, {"tab", "\t"}, {"\\t", "\t"}, {"semicolon", ";"}, {"colon", ":"}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (same_word(name, names[i][0]))
            return names[i][1];
    return name;
}

static struct error *write_report(const struct command_line *line, struct report_command *command)
{
    for (size_t i = 0; i < command->request.view_count; i++) {
        TRY(opened_result_init(&command->results[i], line, command->names[i], OPEN_TO_READ));
        view_init(&command->views[i], &command->results[i].profile, &command->view_options);
        if (!command->type->takes_wait_keys && !command->type->takes_access_keys)
            mention_view_notices(&command->views[i]);
        if (command->type->build)
            mention_if_partial(&command->results[i].profile);
    }
    struct destination destination;
    TRY(destination_open(&destination, option_value(line, OPTION_REPORT_OUTPUT)));
    struct output *output = &destination.output;
    output->format = command->is_page ? FORMAT_TEXT : command->format;
    output->delimiter =
        delimiter_named(option_value(line, OPTION_CSV_DELIMITER) ?: output->delimiter);
    output->width = command->width < 0 ? output->width : (size_t)command->width;
    command->request.is_brief = output->is_terminal && output->format == FORMAT_TEXT &&
                                !option_value(line, OPTION_LIMIT) &&
                                !option_value(line, OPTION_CUMULATIVE_THRESHOLD);
    return destination_close(&destination, (command->is_page ? report_write_page : report_write)(
                                               output, command->type, &command->request));
}

/* A gate that passes on a crashed run, or on a mistyped filter, is no gate. */
static struct error *check_comparable(const struct view *view, const struct view *other)
{
    const struct profile *profile = view->profile;
    const struct end_record *end = &profile->run.end, *other_end = &other->profile->run.end;
    const char *flaw = profile->status != RUN_COMPLETE ? "is not of a whole run"
                       : !view->total_time             ? "has no CPU time that passes the filters"
                       : end->how <= PROGRAM_KILLED && end->code &&
                               (end->how != other_end->how || end->code != other_end->code)
                           ? "is of a run that failed"
                           : nullptr;
    AUTO_FREE char *quoted = quoted_path(profile->result);
    return flaw
               ? error_new("--fail-if-slower cannot judge: %s %s.\nSee: dwell report summary -r %s",
                           profile->result, flaw, quoted)
               : nullptr;
}

static int judge_slowdown(const struct report_command *command)
{
    const struct view *before = &command->views[0], *after = &command->views[1];
    if (command->slowdown_limit < 0)
        return 0;
    struct error *error = check_comparable(before, after) ?: check_comparable(after, before);
    if (error)
        return fail(error, EXIT_FAILED);
    uint64_t growth = subtract_or_zero(after->total_time, before->total_time);
    if ((double)growth <= (double)before->total_time * command->slowdown_limit / 100 ||
        growth <= difference_noise(before, before->total_time, after, after->total_time))
        return 0;
    return fail(
        error_new("%s is slower than %s: it takes %.1f%% more CPU time, and the limit is %g%%.",
                  after->profile->result, before->profile->result,
                  100 * share_of(growth, MAX(before->total_time, 1)), command->slowdown_limit),
        EXIT_SLOWER);
}

static void report_command_deinit(struct report_command *command)
{
    for (size_t i = 0; i < COUNT_OF(command->results); i++) {
        view_deinit(&command->views[i]);
        opened_result_deinit(&command->results[i]);
    }
    view_options_deinit(&command->view_options);
    arrangement_deinit(&command->request.arrangement);
}

/* "--group-by=?" and "--filter=?" ask for the choices. */
static bool list_keys_if_asked(const struct command_line *line)
{
    if (!equal(option_value(line, OPTION_GROUP_BY) ?: "", "?") &&
        !equal(option_value(line, OPTION_FILTER) ?: "", "?"))
        return false;
    for (size_t i = 0; i < KEY_COUNT; i++)
        printf("%-24s%s\n", group_keys[i].name, group_keys[i].title);
    return true;
}

int command_report(const struct command_line *line)
{
    if (list_keys_if_asked(line))
        return 0;
    CLEANUP(report_command_deinit) struct report_command command = {.width = -1,
                                                                    .slowdown_limit = -1};
    struct error *error = read_command(line, &command);
    if (error)
        return fail(error, EXIT_USAGE);
    error = write_report(line, &command);
    return error ? fail(error, EXIT_FAILED) : judge_slowdown(&command);
}
