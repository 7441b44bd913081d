/* Opens the results that a command line names, with the search folders that apply to them. */
#pragma once

#include "cli/command_line.h"
#include "profile/open.h"

enum opening {
    OPEN_TO_READ,
    OPEN_TO_FINALIZE,
    OPEN_AFTER_COLLECTING,
};

struct opened_result {
    struct profile profile;
    struct search_plan plan;
};

/* Checks the search folders, so that a mistake shows before a long run and not after it. */
MUST_CHECK struct error *check_search_folders(const struct command_line *line);

/* `name` is as the user gave it, or NULL for the newest; after collecting, it is the path. */
MUST_CHECK struct error *opened_result_init(struct opened_result *result,
                                            const struct command_line *line, const char *name,
                                            enum opening opening);
void opened_result_deinit(struct opened_result *result);

/* One line on standard error if the figures are not those of a whole run. */
void mention_if_partial(const struct profile *profile);
