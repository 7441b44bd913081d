#include "cli/collection.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/console.h"
#include "result/folder.h"

const struct analysis_type analysis_types[] = {
    {"hotspots", "hs", "Where the CPU time goes, and from which callers"},
};
const size_t analysis_type_count = COUNT_OF(analysis_types);

static struct error *read_type(const char *name, struct collect_request *request)
{
    AUTO_BUFFER struct buffer choices = {0};
    for (size_t i = 0; i < analysis_type_count; i++) {
        if (name && same_word(name, analysis_types[i].name)) {
            request->analysis = analysis_types[i].name;
            request->analysis_code = analysis_types[i].code;
            return NULL;
        }
        buffer_format(&choices, "%s%s", i ? ", " : "", analysis_types[i].name);
    }
    struct error *error = name ? error_new("unknown analysis type '%s'.", name)
                               : error_new("collect needs an analysis type.");
    return error_advise(error, "The types are: %s. For example: dwell collect hotspots -- PROGRAM",
                        buffer_as_string(&choices));
}

static struct error *read_knob(const char *setting, struct collect_request *request)
{
    const char *value;
    if ((value = setting_value(setting, "sampling-interval"))) {
        double milliseconds;
        TRY(parse_number("sampling-interval", value, "ms", 0.01, 1000, &milliseconds));
        request->interval = (uint64_t)(milliseconds * 1000 + 0.5) * MICROSECOND;
        return NULL;
    }
    if ((value = setting_value(setting, "sampling-mode"))) {
        int mode;
        TRY(parse_choice("sampling-mode", value, "auto|hw", &mode));
        if (mode)
            say("this version does not use hardware counters; sampling with the kernel's timer.");
        return NULL;
    }
    return error_new(
        "unknown knob '%s'.\nThe knobs are: sampling-interval=MS, sampling-mode=auto|hw", setting);
}

static struct error *read_request(const struct command_line *line, struct collect_request *request)
{
    *request = (struct collect_request){
        .arguments = line->program, .interval = MILLISECOND, .notify = warn};
    TRY(read_type(line->operand, request));
    for_each_value (given, line, OPTION_KNOB)
        TRY(read_knob(given->value, request));
    if (!line->program || !*line->program)
        return error_new(
            "collect needs a program to run.\nUse: dwell collect %s -- PROGRAM [ARG...]",
            request->analysis);
    return NULL;
}

bool run_collection(const struct command_line *line, struct collect_outcome *outcome)
{
    struct collect_request request;
    struct error *error = read_request(line, &request);
    if (error) {
        *outcome = (struct collect_outcome){.exit_status = fail(error, EXIT_USAGE)};
        return false;
    }
    AUTO_FREE char *pattern =
        path_within(option_value(line, OPTION_USER_DATA_DIR) ?: ".",
                    option_value(line, OPTION_RESULT_DIR) ?: DEFAULT_RESULT_NAME);
    request.result_pattern = pattern;
    error = collect(&request, outcome);
    if (error) {
        fail(error, 0);
        return false;
    }
    if (acts_as_vtune() && !option_is_on(line, OPTION_RETURN_APP_EXITCODE))
        outcome->exit_status = outcome->is_cut_short ? EXIT_FAILED : 0;
    return true;
}

char *quoted_path(const char *path)
{
    struct buffer quoted = {0};
    shell_quote(&quoted, path);
    return buffer_as_string(&quoted);
}

void say_what_was_collected(const struct collect_outcome *outcome)
{
    AUTO_FREE char *result = quoted_path(outcome->result);
    if (outcome->is_cut_short)
        say("%s is cut short, but what was written opens: dwell report summary -r %s", result,
            result);
    else
        say("%s is complete, with %" PRIu64 " sample%s and %" PRIu64
            " lost. Read it: dwell report summary -r %s",
            result, outcome->samples, plural(outcome->samples), outcome->lost_samples, result);
}
