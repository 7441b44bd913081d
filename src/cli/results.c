#include "cli/results.h"

#include "base/clock.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/progress.h"
#include "profile/events.h"
#include "project/pack.h"
#include "project/remembered.h"
#include "project/sampled_sources.h"
#include "result/folder.h"

static struct error *add_named_folders(struct search_plan *plan, const struct command_line *line)
{
    struct error *first = nullptr;
    vector_for (given, &line->given) {
        if (given->id != OPTION_SEARCH_DIR && given->id != OPTION_SOURCE_SEARCH_DIR)
            continue;
        struct error *error = search_plan_add(
            plan, given->value, given->id == OPTION_SEARCH_DIR ? SEARCH_ALL : SEARCH_SOURCES);
        error_keep_first(&first, error);
    }
    return first;
}

void mention_missing_folders(const struct command_line *line)
{
    CLEANUP(search_plan_deinit) struct search_plan plan = {};
    struct error *error = add_named_folders(&plan, line);
    if (error)
        fail(error, 0);
}

void remember_named_folders(const struct command_line *line, const char *result)
{
    CLEANUP(search_plan_deinit) struct search_plan plan = {};
    error_destroy(add_named_folders(&plan, line));
    if (plan.folders.count)
        remember_search_folders(&plan, result);
}

struct error *check_one_result(const struct command_line *line)
{
    size_t count = 0;
    for_each_value (given, line, OPTION_RESULT_DIR)
        count++;
    if (count > 1)
        return error_new("%s takes one result.\nRun it once for each.", actions[line->action].name);
    return nullptr;
}

void apply_settings(struct settings *settings, struct search_plan *plan)
{
    settings_add_search_folders(settings, plan);
    vector_for (problem, &settings->problems)
        say("%s", *problem);
}

struct error *gather_result_files(struct members *members, const char *result)
{
    TRY(members_add_result(members, result));
    vector_for (part, &members->left_out)
        say("left out %s/%s: it is a link or a device.\nTo include it, put a copy in its place.",
            result, *part);
    return nullptr;
}

static struct error *copy_if_needed(struct working_copy *copy, const char *path,
                                    enum opening opening)
{
    if (!is_folder(path))
        return working_copy_of_archive(copy, path);
    if (opening != OPEN_TO_ARCHIVE || access(path, W_OK) == 0)
        return nullptr;
    /* The archive needs the names, and they cannot be stored where the result is. */
    CLEANUP(members_deinit) struct members members = {};
    TRY(gather_result_files(&members, path));
    return working_copy_of_members(copy, path, &members);
}

struct error *plan_search(struct search_plan *plan, const struct command_line *line,
                          const char *path)
{
    /* A script's list of folders often has some that only other machines have. */
    struct error *error = add_named_folders(plan, line);
    size_t named_count = plan->folders.count;
    if (error && !named_count && line->action != ACTION_COLLECT)
        return error;
    if (error && line->action != ACTION_COLLECT)
        warn(error->message);
    error_destroy(error);
    recall_search_folders(plan, path);
    if (named_count)
        remember_search_folders(plan, path);
    CLEANUP(settings_deinit) struct settings settings;
    settings_init_beside(&settings, path);
    apply_settings(&settings, plan);
    search_carried_sources(plan, path);
    return nullptr;
}

void plan_search_for_new(struct search_plan *plan, const struct command_line *line,
                         const char *pattern)
{
    error_destroy(add_named_folders(plan, line));
    CLEANUP(settings_deinit) struct settings settings;
    settings_init_beside(&settings, pattern);
    settings_add_search_folders(&settings, plan);
}

static bool searches_for_names(const struct search_plan *plan)
{
    vector_for (folder, &plan->folders)
        if (folder->kinds & (SEARCH_BINARIES | SEARCH_SYMBOLS))
            return true;
    return false;
}

/* Takes `unsaved`, the reason why the result's folder did not get the new names. */
static struct error *keep_names(const char *path, enum opening opening, struct error *unsaved)
{
    if (opening == OPEN_TO_FINALIZE && !is_folder(path)) {
        AUTO_FREE char *quoted = quoted_path(path);
        return error_advise(unsaved ?: repack_archive(path),
                            "The archive is unchanged, and reports still work. To keep the names, "
                            "unpack it, and finalize that result: dwell import %s",
                            quoted);
    }
    if (opening == OPEN_TO_FINALIZE || opening == OPEN_TO_ARCHIVE || opening == OPEN_TO_JOIN_SHARES)
        return error_advise(unsaved,
                            "Reports still work. To keep the names, copy the result to a place "
                            "where you can write, and finalize it there.");
    if (unsaved)
        say("%s\nThe names are not stored, so they will be looked up at each reading.",
            unsaved->message);
    error_destroy(unsaved);
    return nullptr;
}

static struct error *open_found(struct opened_result *result, const struct command_line *line,
                                const char *path, enum opening opening)
{
    TRY(plan_search(&result->plan, line, path));
    if (opening == OPEN_TO_ARCHIVE)
        TRY(members_add_recordings(&result->recordings, path));

    /* Reading leaves an archive as it is, so what search folders add is found each time. */
    bool is_archive = !is_folder(path);
    bool looks_again = opening == OPEN_TO_FINALIZE || opening == OPEN_TO_ARCHIVE ||
                       (option_value(line, OPTION_SEARCH_DIR) && opening != OPEN_TO_JOIN_SHARES) ||
                       (is_archive && searches_for_names(&result->plan));
    struct finalize_options finalizing = {
        .scope = looks_again ? FINALIZE_INCOMPLETE : FINALIZE_NEW,
        .plan = &result->plan,
        .is_own_result = opening == OPEN_AFTER_COLLECTING,
        .ignores_cache = opening == OPEN_TO_JOIN_SHARES,
        .on_progress = progress_set,
    };
    progress_start();
    struct error *unsaved, *error = profile_open(&result->profile, path, &finalizing, &unsaved);
    progress_stop();
    TRY(error);
    if (option_value(line, OPTION_EVENT))
        TRY(profile_measure_by(&result->profile, option_value(line, OPTION_EVENT)));
    if (is_archive && result->profile.status == RUN_RUNNING)
        result->profile.status = RUN_INTERRUPTED;
    return keep_names(path, opening, working_copy_reword(&result->copy, unsaved));
}

struct error *opened_result_init(struct opened_result *result, const struct command_line *line,
                                 const char *name, enum opening opening)
{
    *result = (struct opened_result){.plan.may_download = option_is_on(line, OPTION_DEBUGINFOD)};
    const char *project =
        opening >= OPEN_TO_ARCHIVE ? nullptr : option_value(line, OPTION_USER_DATA_DIR);
    AUTO_FREE char *path = nullptr;
    TRY(result_find(project ?: ".", name, &path));
    TRY(copy_if_needed(&result->copy, path, opening));
    return working_copy_reword(&result->copy, open_found(result, line, path, opening));
}

void opened_result_deinit(struct opened_result *result)
{
    profile_deinit(&result->profile);
    search_plan_deinit(&result->plan);
    members_deinit(&result->recordings);
    working_copy_deinit(&result->copy);
}

void mention_if_partial(const struct profile *profile)
{
    AUTO_FREE char *quoted = quoted_path(profile->result);
    if (profile->run.damaged_bytes)
        say("%s is damaged; the parts that are good are used. See: dwell report summary -r %s",
            profile->result, quoted);
    else if (profile->status == RUN_INTERRUPTED && profile->parts.count)
        say("%s lacks some ranks, or their ends. See: dwell report summary -r %s", profile->result,
            quoted);
    else if (profile->status != RUN_COMPLETE)
        say("%s is %s; this is its first %.1f s.", profile->result,
            run_status_name(profile->status), to_seconds(profile->run.progress.time));
}
