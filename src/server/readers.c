#include "server/readers.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/file.h"
#include "server/spawn.h"
#include "viewer/json_fields.h"

/* A reader of a large result holds hundreds of megabytes. */
#define MOST_READERS 3

struct reader {
    json_t *results;
    pid_t pid;
    FILE *questions, *answers;
    pthread_mutex_t turn;
    _Atomic int percent;
    _Atomic bool was_ended;
    size_t holders; /* the list, and each question; under the list's lock */
};

static struct error *reader_create(const struct readers *readers, json_t *results,
                                   struct reader **reader)
{
    CLEANUP(string_vector_deinit) string_vector words = {};
    vector_push(&words, string_copy(READER_NAME));
    json_for (path, results)
        vector_push(&words, string_format("--result-dir=%s", json_string_value(path) ?: ""));
    if (words.count < 2 || words.count > 3)
        return error_new("a question is about one result, or two.");
    vector_for (option, &readers->options)
        vector_push(&words, string_copy(*option));
    vector_push(&words, nullptr);

    int questions[2] = {-1, -1}, answers[2] = {-1, -1};
    bool has_pipes = pipe2(questions, O_CLOEXEC) == 0 && pipe2(answers, O_CLOEXEC) == 0;
    AUTO_CLOSE int input = questions[0], output = answers[1];
    pid_t pid = 0;
    struct error *error =
        has_pipes
            ? spawn(&(struct spawning){nullptr, words.items, {input, output, STDERR_FILENO}}, &pid)
            : error_from_errno("cannot make a pipe");
    if (error) {
        close_at(&questions[1]);
        close_at(&answers[0]);
        return error;
    }
    *reader = allocate(1, sizeof **reader);
    **reader = (struct reader){json_deep_copy(results), pid, fdopen(questions[1], "w"),
                               fdopen(answers[0], "r"), .holders = 1};
    return nullptr;
}

/* With the list's lock held. */
static void release(struct reader *reader)
{
    if (--reader->holders)
        return;
    kill(reader->pid, SIGKILL);
    fclose(reader->questions);
    fclose(reader->answers);
    waitpid(reader->pid, nullptr, 0);
    json_decref(reader->results);
    free(reader);
}

static struct reader *take_from_list(struct readers *readers, size_t index)
{
    struct reader **place = readers->list.items + index, *reader = *place;
    memmove(place, place + 1, (--readers->list.count - index) * sizeof *place);
    return reader;
}

static struct error *hold(struct readers *readers, json_t *results, struct reader **reader)
{
    pthread_mutex_lock(&readers->lock);
    *reader = nullptr;
    for (size_t i = 0; !*reader && i < readers->list.count; i++)
        if (json_equal(readers->list.items[i]->results, results))
            *reader = take_from_list(readers, i);
    struct error *error = *reader ? nullptr : reader_create(readers, results, reader);
    if (*reader) {
        (*reader)->holders++;
        vector_push(&readers->list, *reader);
    }
    if (readers->list.count > MOST_READERS)
        release(take_from_list(readers, 0));
    pthread_mutex_unlock(&readers->lock);
    return error;
}

static void let_go(struct readers *readers, struct reader *reader, bool has_died)
{
    pthread_mutex_lock(&readers->lock);
    for (size_t i = 0; has_died && i < readers->list.count; i++)
        if (readers->list.items[i] == reader)
            take_from_list(readers, i)->holders--;
    release(reader);
    pthread_mutex_unlock(&readers->lock);
}

void readers_prepare(struct readers *readers, json_t *results)
{
    struct reader *reader;
    if (!failed(hold(readers, results, &reader)))
        let_go(readers, reader, false);
}

/* null if the reader has gone. */
static char *exchange(struct reader *reader, const char *question)
{
    fprintf(reader->questions, "%s\n", question);
    fflush(reader->questions);
    AUTO_FREE char *line = nullptr;
    size_t room = 0;
    for (ssize_t length; (length = getline(&line, &room, reader->answers)) > 0;) {
        reader->percent = *line == '%' ? (int)strtol(line + 1, nullptr, 10) : 0;
        if (*line != '%' && line[length - 1] == '\n')
            return TAKE(line);
    }
    return nullptr;
}

char *readers_ask(struct readers *readers, json_t *results, const char *question)
{
    struct reader *reader;
    struct error *error = hold(readers, results, &reader);
    if (!reader)
        return json_to_line(json_from_error(error));
    pthread_mutex_lock(&reader->turn);
    char *answer = exchange(reader, question);
    pthread_mutex_unlock(&reader->turn);
    bool was_ended = reader->was_ended;
    let_go(readers, reader, !answer);
    return answer
               ?: json_to_line(json_from_error(
                      was_ended ? error_new("cancelled.")
                                : error_new("the process that read the result has died, perhaps "
                                            "for lack of memory.\nTry again. If it repeats, run: "
                                            "dwell feedback")));
}

int readers_progress(struct readers *readers, const json_t *results)
{
    int percent = 0;
    pthread_mutex_lock(&readers->lock);
    vector_for (reader, &readers->list)
        if (json_equal((*reader)->results, results))
            percent = (*reader)->percent;
    pthread_mutex_unlock(&readers->lock);
    return percent;
}

void readers_end(struct readers *readers, const json_t *results)
{
    pthread_mutex_lock(&readers->lock);
    for (size_t i = readers->list.count; i--;) {
        if (results && !json_equal(readers->list.items[i]->results, results))
            continue;
        struct reader *reader = take_from_list(readers, i);
        reader->was_ended = true;
        kill(reader->pid, SIGKILL);
        release(reader);
    }
    pthread_mutex_unlock(&readers->lock);
}
