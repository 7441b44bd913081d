/* Opens the results that a command line names, with the search folders that apply to them. */
#pragma once

#include "cli/command_line.h"
#include "profile/open.h"
#include "project/settings.h"
#include "project/working_copy.h"

enum opening {
    OPEN_TO_READ,
    OPEN_TO_FINALIZE,
    /* For these, the result is given by its path. */
    OPEN_TO_ARCHIVE,
    OPEN_AFTER_COLLECTING,
    OPEN_AFTER_IMPORTING,
    OPEN_TO_JOIN_SHARES,
};

struct opened_result {
    struct profile profile;
    struct search_plan plan;
    struct working_copy copy;
    /* To archive: as they were before finalizing, so that a running result has all its names. */
    struct members recordings;
};

/* So that a mistyped search folder shows before a long run and not after it. */
void mention_missing_folders(const struct command_line *line);
/* For a new result that is not finalized at once. */
void remember_named_folders(const struct command_line *line, const char *result);

[[nodiscard]] struct error *check_one_result(const struct command_line *line);

/* Adds the folders that apply to the result: those named, remembered, and in the settings. */
[[nodiscard]] struct error *plan_search(struct search_plan *plan, const struct command_line *line,
                                        const char *path);
/* The same, before there is a result. Missing folders have been mentioned. */
void plan_search_for_new(struct search_plan *plan, const struct command_line *line,
                         const char *pattern);
/* Adds the project's search folders, and tells of any problem in its settings. */
void apply_settings(struct settings *settings, struct search_plan *plan);
/* As members_add_result, and tells of what is left out. */
[[nodiscard]] struct error *gather_result_files(struct members *members, const char *result);

/* `name` is a result or an archive, as the user gave it, or null for the newest result. */
[[nodiscard]] struct error *opened_result_init(struct opened_result *result,
                                               const struct command_line *line, const char *name,
                                               enum opening opening);
void opened_result_deinit(struct opened_result *result);

/* One line on standard error if the figures are not those of a whole run. */
void mention_if_partial(const struct profile *profile);
