#include "base/text.h"
#include "cli/collect_options.h"
#include "cli/collection.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/results.h"
#include "report/reports.h"

static struct error *finalize_and_summarize(const struct command_line *line, const char *path)
{
    CLEANUP(opened_result_deinit) struct opened_result result;
    TRY(opened_result_init(&result, line, path, OPEN_AFTER_COLLECTING));
    if (option_is_on(line, OPTION_SUMMARY)) {
        struct view_options everything = {0};
        CLEANUP(view_deinit) struct view view;
        view_init(&view, &result.profile, &everything);
        CLEANUP(output_finish) struct output output = output_to(acts_as_vtune() ? stdout : stderr);
        TRY(write_summary(&output, &(struct report_request){.views = &view, .view_count = 1}));
    }
    AUTO_FREE char *quoted = quoted_path(path);
    say("the result is in %s.\nFor the callers: dwell report top-down -r %s", quoted, quoted);
    return NULL;
}

static void append_word(struct buffer *command, const char *word)
{
    buffer_text(command, " ");
    shell_quote(command, word);
}

static void record_last_command(const struct command_line *line, const char *result)
{
    AUTO_BUFFER struct buffer command = {0};
    buffer_text(&command, "dwell collect");
    append_word(&command, line->operand);
    vector_for (given, &line->given) {
        buffer_format(&command, " --%s%s", given->value ? "" : "no-", options[given->id].name);
        if (options[given->id].value)
            append_word(&command, given->value);
    }
    if (line->program)
        append_word(&command, "--");
    for (char **argument = line->program; argument && *argument; argument++)
        append_word(&command, *argument);

    CLEANUP(settings_deinit) struct settings settings;
    settings_init_beside(&settings, result);
    struct error *error = settings_save_last_command(&settings, buffer_as_string(&command));
    if (error)
        say("%s\nThe command line is not recorded there; the result is not affected.",
            error->message);
    error_destroy(error);
}

int command_collect(const struct command_line *line)
{
    mention_missing_folders(line);
    struct collect_outcome outcome;
    if (run_collection(line, &outcome)) {
        record_last_command(line, outcome.result);
        remember_named_folders(line, outcome.result);
        struct error *error = NULL;
        if (finalizes_at_once(line))
            error = finalize_and_summarize(line, outcome.result);
        else
            say_what_was_collected(&outcome);
        if (error)
            fail(error, 0);
    }
    free(outcome.result);
    return outcome.exit_status;
}
