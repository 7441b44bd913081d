#include <elfutils/version.h>
#include <zstd.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/checkup.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/destination.h"
#include "cli/results.h"
#include "collect/machine.h"
#include "report/reports.h"
#include "result/folder.h"

static void start_section(struct output *output, struct buffer *contents, const char *title)
{
    buffer_format(&output->pending, "\n== %s\n", title);
    buffer_format(contents, "- %s\n", title);
}

static void write_versions(struct output *output)
{
    CLEANUP(arena_deinit) struct arena strings = {};
    struct run_facts facts = {};
    machine_describe(&facts, &strings);
    buffer_format(
        &output->pending,
        "Dwell " DWELL_VERSION ", elfutils 0.%d, zstd %s, compiler " __VERSION__ "\n%s\n%s, %s\n",
        _ELFUTILS_VERSION, ZSTD_versionString(), facts.system, facts.architecture, facts.cpu_name);
}

static void write_result(struct output *output, struct buffer *contents,
                         const struct profile *profile)
{
    start_section(output, contents,
                  "The result's summary: its command line, host name, top functions and verdict");
    struct view_options everything = {};
    CLEANUP(view_deinit) struct view view;
    view_init(&view, profile, &everything);
    error_destroy(write_summary(output, &(struct report_request){.views = &view, .view_count = 1}));

    start_section(output, contents, "The collector's log");
    AUTO_FREE char *path = result_path(profile->result, RESULT_LOG);
    AUTO_FREE char *log = file_read_text("%s", path);
    buffer_format(&output->pending, "%s\n", log ?: "It had nothing to say.");
}

static struct error *write_bundle(const struct command_line *line, const char *path,
                                  struct buffer *contents)
{
    CLEANUP(opened_result_deinit) struct opened_result result;
    const char *name = option_value(line, OPTION_RESULT_DIR);
    struct error *unopened = opened_result_init(&result, line, name, OPEN_TO_READ);
    struct destination destination;
    struct error *error = destination_open(&destination, path);
    if (error) {
        error_destroy(unopened);
        return error;
    }
    struct output *output = &destination.output;
    start_section(output, contents, "Versions of Dwell, the system and the processor");
    write_versions(output);
    start_section(output, contents, "What dwell doctor finds");
    run_checkup(output);
    if (unopened) {
        start_section(output, contents, "Why no result could be opened");
        buffer_format(&output->pending, "%s\n", unopened->message);
    } else {
        write_result(output, contents, &result.profile);
    }
    error_destroy(unopened);
    return destination_close(&destination, nullptr);
}

int command_feedback(const struct command_line *line)
{
    AUTO_FREE char *usual = string_format(
        "dwell-feedback-%llu.txt", (unsigned long long)(clock_read(CLOCK_REALTIME) / SECOND));
    const char *path = option_value(line, OPTION_REPORT_OUTPUT) ?: usual;
    AUTO_BUFFER struct buffer contents = {};
    struct error *error = check_one_result(line) ?: write_bundle(line, path, &contents);
    if (error)
        return fail(error, EXIT_FAILED);
    say("wrote %s, which holds:\n%sNothing was sent. Read it, then attach it to your bug report.",
        path, buffer_as_string(&contents));
    return 0;
}
