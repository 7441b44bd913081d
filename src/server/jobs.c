#include "server/jobs.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/text.h"
#include "server/spawn.h"
#include "viewer/json_fields.h"

#define OUTPUT_SHOWN (8 * KIB)
#define SIGNALLED 128

static void close_file(FILE **file)
{
    if (*file)
        fclose(*file);
}

static struct error *make_output(FILE **file)
{
    return (*file = tmpfile()) ? nullptr : error_from_errno("cannot make a temporary file");
}

static bool is_for_the_page(const char *action)
{
    return equal(action, "collect") || equal(action, "command") || equal(action, "finalize") ||
           equal(action, "import");
}

struct error *jobs_start(struct jobs *jobs, const json_t *words, size_t *id)
{
    if (!is_for_the_page(json_string_value(json_array_get(words, 0)) ?: ""))
        return error_new("the page may run only collect, command, finalize and import.");
    CLEANUP(string_vector_deinit) string_vector arguments = {};
    AUTO_BUFFER struct buffer command = {};
    vector_push(&arguments, string_copy("dwell"));
    buffer_text(&command, "dwell");
    json_for (word, words) {
        vector_push(&arguments, string_copy(json_string_value(word) ?: ""));
        shell_add_word(&command, vector_last(&arguments));
    }
    vector_push(&arguments, nullptr);

    CLEANUP(close_file) FILE *output = nullptr;
    TRY(make_output(&output));
    pid_t pid;
    TRY(spawn(&(struct spawning){nullptr, arguments.items, {-1, fileno(output), fileno(output)}},
              &pid));
    pthread_mutex_lock(&jobs->lock);
    *id = vector_push(&jobs->list, {string_copy(buffer_as_string(&command)), pid, 0, TAKE(output)});
    pthread_mutex_unlock(&jobs->lock);
    return nullptr;
}

void jobs_end(struct jobs *jobs, size_t id)
{
    pthread_mutex_lock(&jobs->lock);
    if (id < jobs->list.count && jobs->list.items[id].pid)
        kill(jobs->list.items[id].pid, SIGTERM);
    pthread_mutex_unlock(&jobs->lock);
}

static bool is_running(struct job *job)
{
    int status;
    if (job->pid && waitpid(job->pid, &status, WNOHANG) == job->pid) {
        job->pid = 0;
        job->status = WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status);
    }
    return job->pid;
}

static char *end_of_output(FILE *file)
{
    struct stat status;
    char *text = allocate(OUTPUT_SHOWN + 1, 1);
    ssize_t size = fstat(fileno(file), &status) == 0
                       ? pread(fileno(file), text, OUTPUT_SHOWN,
                               (off_t)subtract_or_zero((uint64_t)status.st_size, OUTPUT_SHOWN))
                       : 0;
    for (ssize_t i = 0; i < size; i++)
        if (!text[i] || text[i] == '\t' || text[i] == '\r')
            text[i] = ' ';
    return text;
}

json_t *jobs_describe(struct jobs *jobs)
{
    json_t *list = json_array();
    pthread_mutex_lock(&jobs->lock);
    vector_for (job, &jobs->list) {
        json_t *status = is_running(job) ? json_null() : json_integer(job->status);
        AUTO_FREE char *output = end_of_output(job->output);
        json_array_append_new(list, json_pack("{so so so}", "command", json_printable(job->command),
                                              "status", status, "output", json_printable(output)));
    }
    pthread_mutex_unlock(&jobs->lock);
    return list;
}

size_t jobs_running(struct jobs *jobs)
{
    size_t count = 0;
    pthread_mutex_lock(&jobs->lock);
    vector_for (job, &jobs->list)
        count += is_running(job);
    pthread_mutex_unlock(&jobs->lock);
    return count;
}

struct error *list_project(const char *folder, json_t **listing)
{
    CLEANUP(close_file) FILE *output = nullptr, *messages = nullptr;
    TRY(make_output(&output) ?: make_output(&messages));
    AUTO_FREE char *where = string_format("--user-data-dir=%s", folder);
    char *arguments[] = {"dwell", "list", "--format=json", where, nullptr};
    pid_t pid;
    TRY(spawn(&(struct spawning){nullptr, arguments, {-1, fileno(output), fileno(messages)}},
              &pid));
    waitpid(pid, nullptr, 0);
    if (fseek(output, 0, SEEK_SET) == 0 && (*listing = json_loadf(output, 0, nullptr)))
        return nullptr;
    AUTO_FREE char *reason = end_of_output(messages);
    return error_new("cannot list the folder '%s'.\n%s", folder, reason);
}
