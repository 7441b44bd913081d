#include "cli/collection.h"

#include <inttypes.h>
#include <pthread.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/collect_options.h"
#include "cli/console.h"
#include "cli/quality.h"
#include "cli/status_line.h"
#include "collect/allowed.h"
#include "result/folder.h"

static struct {
    pthread_mutex_t lock;
    struct buffer text;
} notices = {.lock = PTHREAD_MUTEX_INITIALIZER};

void notify_and_log(const char *message)
{
    warn(message);
    pthread_mutex_lock(&notices.lock);
    buffer_format(&notices.text, "%s\n", message);
    pthread_mutex_unlock(&notices.lock);
}

static void keep_log(const char *result)
{
    AUTO_FREE char *path = result_path(result, RESULT_LOG);
    struct bytes text = buffer_bytes(&notices.text);
    if (text.size)
        error_destroy(file_replace(path, &text, 1, 0666));
}

char *result_pattern(const struct command_line *line)
{
    return path_within(project_folder(line),
                       option_value(line, OPTION_RESULT_DIR) ?: DEFAULT_RESULT_NAME);
}

void say_how_to_end(const struct collect_request *request)
{
    if (!request->arguments && !request->duration)
        say("collecting; to end it, press Ctrl-C, or run: dwell command stop");
}

bool conclude_collection(const struct command_line *line, struct collect_outcome *outcome,
                         struct error *error)
{
    if (error) {
        fail(error, 0);
        return false;
    }
    keep_log(outcome->result);
    if (acts_as_vtune() && !option_is_on(line, OPTION_RETURN_APP_EXITCODE))
        outcome->exit_status = outcome->is_cut_short ? EXIT_FAILED : 0;
    return true;
}

bool run_collection_with(const struct command_line *line, const struct rank_duties *duties,
                         struct collect_outcome *outcome)
{
    *outcome = (struct collect_outcome){.exit_status = EXIT_FAILED};
    struct collect_request request = {};
    struct error *error = option_value(line, OPTION_TARGET_SYSTEM)
                              ? error_new("dwell-collect collects only where it runs.\n"
                                          "For --target-system, use: dwell collect")
                              : read_collect_request(line, &request);
    if (error) {
        outcome->exit_status = fail(error, EXIT_USAGE);
        return false;
    }
    AUTO_FREE char *pattern = result_pattern(line);
    request.result_pattern = pattern;
    request.notify = notify_and_log;
    request.show_status = show_status_line;
    struct rank_place place;
    error = launcher_place(&place) ? rank_begin(&place, &request) : nullptr;
    if (!error)
        say_how_to_end(&request);
    bool has_run =
        conclude_collection(line, outcome, error ?: collect_what_is_allowed(&request, outcome));
    if (request.participant)
        rank_end(line, has_run, duties);
    return has_run && !request.participant;
}

bool run_collection(const struct command_line *line, struct collect_outcome *outcome)
{
    return run_collection_with(line, nullptr, outcome);
}

void say_what_was_collected(const struct collect_outcome *outcome)
{
    AUTO_FREE char *result = quoted_path(outcome->result);
    AUTO_FREE char *quality = collection_quality(outcome);
    if (outcome->is_cut_short)
        say("%s is cut short, but what was written opens: dwell report summary -r %s", result,
            result);
    else
        say("%s is complete, with %" PRIu64 " sample%s and %" PRIu64
            " lost. %s%s Read it: dwell report summary -r %s",
            result, outcome->samples, plural(outcome->samples), outcome->lost_samples, quality,
            notices.text.count ? " Mind the notice above." : "", result);
}
