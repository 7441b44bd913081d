#include "cli/results.h"

#include "base/clock.h"
#include "base/text.h"
#include "cli/console.h"
#include "profile/remembered.h"
#include "result/folder.h"

static struct error *add_named_folders(struct search_plan *plan, const struct command_line *line)
{
    for_each_value (given, line, OPTION_SEARCH_DIR)
        TRY(search_plan_add(plan, given->value, SEARCH_ALL));
    for_each_value (given, line, OPTION_SOURCE_SEARCH_DIR)
        TRY(search_plan_add(plan, given->value, SEARCH_SOURCES));
    return NULL;
}

struct error *check_search_folders(const struct command_line *line)
{
    CLEANUP(search_plan_deinit) struct search_plan plan = {0};
    return add_named_folders(&plan, line);
}

struct error *opened_result_init(struct opened_result *result, const struct command_line *line,
                                 const char *name, enum opening opening)
{
    *result = (struct opened_result){.plan.may_download = option_is_on(line, OPTION_DEBUGINFOD)};
    const char *project =
        opening == OPEN_AFTER_COLLECTING ? NULL : option_value(line, OPTION_USER_DATA_DIR);
    AUTO_FREE char *path = NULL;
    TRY(result_find(project ?: ".", name, &path));
    TRY(add_named_folders(&result->plan, line));
    size_t named_count = result->plan.folders.count;
    recall_search_folders(&result->plan, path);
    if (named_count)
        remember_search_folders(&result->plan, path);

    bool looks_again = opening == OPEN_TO_FINALIZE || option_value(line, OPTION_SEARCH_DIR);
    struct finalize_options finalizing = {
        .scope = looks_again ? FINALIZE_INCOMPLETE : FINALIZE_NEW,
        .plan = &result->plan,
        .is_own_result = opening == OPEN_AFTER_COLLECTING,
        .on_progress = show_progress,
    };
    start_progress();
    struct error *unsaved;
    TRY(profile_open(&result->profile, path, &finalizing, &unsaved));
    if (unsaved && opening == OPEN_TO_FINALIZE)
        return error_advise(unsaved,
                            "Reports still work. To keep the names, copy the result to a place "
                            "where you can write, and finalize it there.");
    if (unsaved)
        say("%s\nThe names are not stored, so they will be looked up at each reading.",
            unsaved->message);
    error_destroy(unsaved);
    return NULL;
}

void opened_result_deinit(struct opened_result *result)
{
    profile_deinit(&result->profile);
    search_plan_deinit(&result->plan);
}

void mention_if_partial(const struct profile *profile)
{
    if (profile->run.damaged_bytes)
        say("%s is damaged; the parts that are good are used. See: dwell report summary",
            profile->result);
    else if (profile->status != RUN_COMPLETE)
        say("%s is %s; this is its first %.1f s.", profile->result,
            run_status_name(profile->status), to_seconds(profile->run.progress.time));
}
