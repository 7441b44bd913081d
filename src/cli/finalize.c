#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/results.h"
#include "profile/job_shares.h"
#include "profile/job_tasks.h"
#include "query/verdict.h"
#include "result/folder.h"

static struct error *open_and_tell(const struct command_line *line, const char *name,
                                   enum opening opening)
{
    CLEANUP(opened_result_deinit) struct opened_result result;
    TRY(opened_result_init(&result, line, name, opening));
    CLEANUP(verdict_deinit) struct verdict verdict;
    verdict_init(&verdict, &result.profile);
    mention_if_partial(&result.profile);
    vector_for (shortfall, &verdict.shortfalls)
        if (shortfall->is_about_names)
            say("%s\n%s%s%s", shortfall->what, shortfall->cause, shortfall->remedy ? "\n" : "",
                shortfall->remedy ?: "");
    /* While ranks are missing, more may be copied in, over the result's own names. */
    if (opening == OPEN_TO_JOIN_SHARES)
        task_shares_remove(name, result.profile.parts.count < result.profile.run.job.rank_count);
    AUTO_FREE char *path = quoted_path(result.profile.result);
    say("%s is finalized; %.1f%% of its samples have names.", path, 100 * verdict.named_share);
    return nullptr;
}

static struct error *finalize_one(const struct command_line *line, const char *name)
{
    struct rank_place place;
    if (!launcher_place(&place))
        return open_and_tell(line, name, OPEN_TO_FINALIZE);
    AUTO_FREE char *path = nullptr;
    TRY(result_find(project_folder(line), name, &path));
    AUTO_VECTOR u32_vector recordings = result_recordings(path);
    if (!place.count || !is_job(path, &recordings))
        return place.rank ? nullptr : open_and_tell(line, name, OPEN_TO_FINALIZE);

    CLEANUP(search_plan_deinit) struct search_plan plan = {
        .may_download = option_is_on(line, OPTION_DEBUGINFOD)};
    TRY(plan_search(&plan, line, path));
    bool is_last;
    struct error *error = do_task_share(
        path, &place, &(struct finalize_options){FINALIZE_INCOMPLETE, .plan = &plan}, &is_last);
    if (!is_last)
        return error;
    console_speak_for_job();
    if (error)
        fail(error, 0);
    return open_and_tell(line, path, OPEN_TO_JOIN_SHARES);
}

int command_finalize(const struct command_line *line)
{
    if (option_is_on(line, OPTION_DEBUGINFOD) && !*(getenv("DEBUGINFOD_URLS") ?: ""))
        return fail(error_new("--debuginfod has no server to ask.\nSet DEBUGINFOD_URLS to your "
                              "distribution's debuginfod server."),
                    EXIT_USAGE);
    struct error *error =
        option_value(line, OPTION_RESULT_DIR) ? nullptr : finalize_one(line, nullptr);
    for_each_value (given, line, OPTION_RESULT_DIR)
        error = error ?: finalize_one(line, given->value);
    return error ? fail(error, EXIT_FAILED) : 0;
}
