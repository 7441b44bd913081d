#include "cli/collection.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/results.h"
#include "query/verdict.h"

static struct error *finalize_one(const struct command_line *line, const char *name)
{
    CLEANUP(opened_result_deinit) struct opened_result result;
    TRY(opened_result_init(&result, line, name, OPEN_TO_FINALIZE));
    CLEANUP(verdict_deinit) struct verdict verdict;
    verdict_init(&verdict, &result.profile);
    mention_if_partial(&result.profile);
    vector_for (shortfall, &verdict.shortfalls)
        if (shortfall->is_about_names)
            say("%s\n%s%s%s", shortfall->what, shortfall->cause, shortfall->remedy ? "\n" : "",
                shortfall->remedy ?: "");
    AUTO_FREE char *path = quoted_path(result.profile.result);
    say("%s is finalized; %.1f%% of its samples have names.", path, 100 * verdict.named_share);
    return NULL;
}

int command_finalize(const struct command_line *line)
{
    if (option_is_on(line, OPTION_DEBUGINFOD) && !*(getenv("DEBUGINFOD_URLS") ?: ""))
        return fail(error_new("--debuginfod has no server to ask.\nSet DEBUGINFOD_URLS to your "
                              "distribution's debuginfod server."),
                    EXIT_USAGE);
    struct error *error = option_value(line, OPTION_RESULT_DIR) ? NULL : finalize_one(line, NULL);
    for_each_value (given, line, OPTION_RESULT_DIR)
        error = error ?: finalize_one(line, given->value);
    return error ? fail(error, EXIT_FAILED) : 0;
}
