#include <limits.h>
#include <malloc.h>
#include <math.h>
#include <pthread.h>
#include <semaphore.h>

#include "base/text.h"
#include "cli/gui.h"
#include "cli/progress.h"
#include "cli/results.h"
#include "result/folder.h"
#include "viewer/inquiry.h"

#define MANY_SAMPLES 5000000
#define PROGRESS_PERIOD (200 * MILLISECOND)

struct reading {
    const struct command_line *line;
    struct opened_result results[2];
    struct inquiry inquiry;
    struct error *failure;
    uint64_t stamp;
    double revision; /* of the last question */
};

static void *report_progress(void *done)
{
    for (;;) {
        struct timespec next = to_timespec(clock_now() + PROGRESS_PERIOD);
        if (sem_clockwait(done, CLOCK_MONOTONIC, &next) == 0)
            return nullptr;
        printf("%%%zu\n", progress_percent());
        fflush(stdout);
    }
}

/* It changes when a result grows, or gets new names. */
static uint64_t stamp_results(const struct command_line *line)
{
    uint64_t stamp = 0;
    for_each_value (given, line, OPTION_RESULT_DIR) {
        struct stat status = {};
        stat(given->value, &status);
        stamp += result_size(given->value) + from_timespec(status.st_mtim);
    }
    return stamp;
}

static void close_results(struct reading *reading)
{
    inquiry_deinit(&reading->inquiry);
    while (reading->inquiry.profile_count)
        opened_result_deinit(&reading->results[--reading->inquiry.profile_count]);
    error_destroy(TAKE(reading->failure));
}

/* A large profile that was only just built is smaller and quicker from the cache that it left. */
static struct error *open_result(struct opened_result *result, const struct command_line *line,
                                 const char *name)
{
    TRY(opened_result_init(result, line, name, OPEN_TO_READ));
    struct profile *profile = &result->profile;
    AUTO_FREE char *cache = result_path(profile->result, RESULT_CACHE);
    if (profile->cache.bytes.size || profile->sample_nodes.count < MANY_SAMPLES ||
        profile->status == RUN_RUNNING || !is_folder(name) || access(name, W_OK) != 0 ||
        access(cache, R_OK) != 0)
        return nullptr;
    opened_result_deinit(result);
    return opened_result_init(result, &(struct command_line){.action = line->action}, name,
                              OPEN_TO_READ);
}

static void open_results(struct reading *reading)
{
    sem_t done;
    sem_init(&done, 0, 0);
    pthread_t reporter;
    bool is_reporting = pthread_create(&reporter, nullptr, report_progress, &done) == 0;
    struct inquiry *inquiry = &reading->inquiry;
    for_each_value (given, reading->line, OPTION_RESULT_DIR) {
        if (reading->failure || inquiry->profile_count == COUNT_OF(reading->results))
            break;
        struct opened_result *result = &reading->results[inquiry->profile_count];
        reading->failure = open_result(result, reading->line, given->value);
        inquiry->profiles[inquiry->profile_count++] = &result->profile;
    }
    inquiry->search_plan = &reading->results->plan;
    reading->stamp = stamp_results(reading->line);
    sem_post(&done);
    if (is_reporting)
        pthread_join(reporter, nullptr);
}

static bool is_out_of_date(const struct reading *reading)
{
    bool is_growing = false;
    for (size_t i = 0; i < reading->inquiry.profile_count; i++)
        is_growing |= reading->results[i].profile.status == RUN_RUNNING;
    return reading->failure || is_growing || stamp_results(reading->line) != reading->stamp;
}

static json_t *answer_line(struct reading *reading, const char *line)
{
    AUTO_JSON json_t *question = json_loads(line, 0, nullptr);
    /* The answers of one revision agree with each other, even while the result grows. */
    double revision = field_number(question, "revision", 0, INFINITY);
    bool looks_again = revision != reading->revision;
    reading->revision = revision;
    if (looks_again && is_out_of_date(reading)) {
        close_results(reading);
        open_results(reading);
    }
    return reading->failure ? json_from_error(error_new("%s", reading->failure->message))
                            : inquiry_answer(&reading->inquiry, question);
}

int run_gui_reader(const struct command_line *line)
{
    /* Each question needs large arrays for a moment. Fresh pages would cost more than the work. */
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
    CLEANUP(close_results) struct reading reading = {.line = line};
    open_results(&reading);
    AUTO_FREE char *question = nullptr;
    for (size_t room = 0; getline(&question, &room, stdin) > 0;) {
        AUTO_FREE char *answer = json_to_line(answer_line(&reading, question));
        puts(answer);
        fflush(stdout);
    }
    return 0;
}
