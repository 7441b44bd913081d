#include "base/text.h"
#include "cli/collect_options.h"
#include "cli/collection.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/remote.h"
#include "cli/results.h"
#include "profile/job_shares.h"
#include "report/reports.h"

static struct error *finalize_and_summarize(const struct command_line *line, const char *path)
{
    CLEANUP(opened_result_deinit) struct opened_result result;
    TRY(opened_result_init(&result, line, path, OPEN_AFTER_COLLECTING));
    if (option_is_on(line, OPTION_SUMMARY)) {
        struct view_options everything = {};
        CLEANUP(view_deinit) struct view view;
        view_init(&view, &result.profile, &everything);
        CLEANUP(output_finish) struct output output = output_to(acts_as_vtune() ? stdout : stderr);
        TRY(write_summary(&output, &(struct report_request){.views = &view, .view_count = 1}));
    }
    AUTO_FREE char *quoted = quoted_path(path);
    say("the result is in %s.\nFor the callers: dwell report top-down -r %s", quoted, quoted);
    return nullptr;
}

static void record_last_command(const struct command_line *line, const char *result)
{
    AUTO_BUFFER struct buffer command = {};
    buffer_text(&command, "dwell collect");
    shell_add_word(&command, line->operand);
    vector_for (given, &line->given) {
        buffer_format(&command, " --%s%s", given->value ? "" : "no-", options[given->id].name);
        if (options[given->id].value)
            shell_add_word(&command, given->value);
    }
    if (line->program)
        shell_add_word(&command, "--");
    for (char **argument = line->program; argument && *argument; argument++)
        shell_add_word(&command, *argument);

    CLEANUP(settings_deinit) struct settings settings;
    settings_init_beside(&settings, result);
    struct error *error = settings_save_last_command(&settings, buffer_as_string(&command));
    if (error)
        say("%s\nThe command line is not recorded there; the result is not affected.",
            error->message);
    error_destroy(error);
}

static bool finish_result(const struct command_line *line, const char *result, bool summarizes)
{
    record_last_command(line, result);
    remember_named_folders(line, result);
    if (!summarizes || !finalizes_at_once(line))
        return false;
    struct error *error = finalize_and_summarize(line, result);
    if (error)
        fail(error, 0);
    return true;
}

static struct error *share_names(const struct command_line *line, const char *result,
                                 const u32_vector *ranks)
{
    CLEANUP(job_deinit) struct job job;
    TRY(job_init(&job, result, ranks));
    CLEANUP(search_plan_deinit) struct search_plan plan = {};
    TRY(plan_search(&plan, line, result));
    AUTO_VECTOR u32_vector parts = {};
    for (uint32_t i = 0; i < job.parts.count; i++)
        vector_push(&parts, i);
    return share_make(&job, &parts, HOST_SHARE_PREFIX, false,
                      (struct finalize_options){.plan = &plan, .is_own_result = true});
}

static void finish_host(const struct command_line *line, const char *result,
                        const u32_vector *ranks)
{
    struct error *error = finalizes_at_once(line) ? share_names(line, result, ranks) : nullptr;
    if (error)
        fail(error_advise(error, "This host's names will be looked up when the result is read."),
             0);
}

int command_collect(const struct command_line *line)
{
    mention_missing_folders(line);
    struct collect_outcome outcome;
    struct rank_duties duties = {finish_host, finish_result};
    bool has_run = option_value(line, OPTION_TARGET_SYSTEM)
                       ? run_remote_collection(line, &outcome)
                       : run_collection_with(line, &duties, &outcome);
    if (has_run && !finish_result(line, outcome.result, true))
        say_what_was_collected(&outcome);
    free(outcome.result);
    return outcome.exit_status;
}
