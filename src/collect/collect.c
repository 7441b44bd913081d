#include "collect/collect.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/text.h"
#include "collect/control.h"
#include "collect/program.h"
#include "collect/running.h"
#include "collect/session.h"
#include "result/folder.h"
#include "result/liveness.h"

/* Short enough to open a new binary before a build deletes it. */
#define LONGEST_SLEEP (100 * MILLISECOND)
#define FIRST_SLEEP MILLISECOND
#define AGE_PER_SLEEP 8
/* Short enough to catch threads in their waits. */
#define LONGEST_SLEEP_FOR_WAITS (10 * MILLISECOND)
/* How long a program may take over its shutdown and still have that recorded. */
#define SHUTDOWN_GRACE (2 * SECOND)
#define LONGEST_WAIT_AFTER_STOP (5 * SECOND)
#define STATUS_PERIOD SECOND
#define NEVER UINT64_MAX

enum ending {
    ENDS_BY_SIGNAL, /* the program has had it, and runs on */
    ENDS_BY_STOP,
    ENDS_BY_DETACH,
};

struct collection {
    const struct collect_request *request;
    struct program program; /* its pid is 0 if none was started */
    uint64_t target_birth;
    struct session session;
    int listener;
    int stopper; /* the connection that waits to hear that the recording is complete */
    enum ending ending;
    uint64_t end_at, resume_at;
};

char *collect_status_text(const struct collect_status *status)
{
    return string_format("%s, %.1f s elapsed, %.1f s of CPU time, %" PRIu64 " samples, %" PRIu64
                         " lost, %u thread%s",
                         status->is_paused ? "paused" : "running", to_seconds(status->elapsed_time),
                         to_seconds(status->cpu_time), status->samples, status->lost_samples,
                         status->threads, plural(status->threads));
}

static void plan_end(struct collection *collection, enum ending ending, uint64_t time)
{
    if (time < collection->end_at) {
        collection->end_at = time;
        collection->ending = ending;
    }
}

static void obey(struct collection *collection, enum control_command command, int connection)
{
    struct session *session = &collection->session;
    if (command == CONTROL_STOP || command == CONTROL_DETACH) {
        plan_end(collection, command == CONTROL_STOP ? ENDS_BY_STOP : ENDS_BY_DETACH, 0);
        collection->stopper = connection;
        return;
    }
    if (command == CONTROL_MARK) {
        session_mark(session);
    } else if (command != CONTROL_STATUS) {
        session_set_paused(session, command == CONTROL_PAUSE);
        collection->resume_at = NEVER;
    }
    struct collect_status status = session_status(session);
    AUTO_FREE char *text = collect_status_text(&status);
    control_answer(connection, text);
}

static bool has_target_ended(const struct collection *collection)
{
    pid_t attached = collection->request->target_pid;
    return attached ? process_birth((uint64_t)attached) != collection->target_birth
                    : collection->program.has_ended;
}

static void follow(struct collection *collection)
{
    struct session *session = &collection->session;
    reader_ask_for_short_slices();
    uint64_t next_status = STATUS_PERIOD, now = 0;
    uint64_t longest = collection->request->follows_waits ? LONGEST_SLEEP_FOR_WAITS : LONGEST_SLEEP;
    /* Most files are mapped at the start, and most deep stacks show there, so the first looks come
     * sooner. */
    for (uint64_t sleep = FIRST_SLEEP; !has_target_ended(collection) && now < collection->end_at;
         sleep = MIN(MAX(now / AGE_PER_SLEEP, FIRST_SLEEP), longest)) {
        bool is_called = session_work(
            session,
            MIN(sleep, subtract_or_zero(MIN(collection->end_at, collection->resume_at), now)));
        now = session_elapsed(session);
        if (is_called && program_poll(&collection->program))
            plan_end(collection, ENDS_BY_SIGNAL,
                     collection->program.pid ? now + SHUTDOWN_GRACE : 0);
        enum control_command command;
        int connection = is_called ? control_accept(collection->listener, &command) : -1;
        if (connection >= 0)
            obey(collection, command, connection);
        if (now >= collection->resume_at) {
            session_set_paused(session, false);
            collection->resume_at = NEVER;
        }
        if (now >= next_status && !session->readers.count) {
            struct collect_status status = session_status(session);
            collection->request->show_status(&status);
            next_status = now + STATUS_PERIOD;
        }
    }
    collection->request->show_status(nullptr);
}

/* For events that do not fit the counters at once. The times stay those of the first run. */
static void run_again_as_needed(struct collection *collection, struct source *source)
{
    const struct collect_request *request = collection->request;
    struct program *program = &collection->program;
    struct rusage usage = program->usage;
    while (request->events.allows_runs && program->has_ended && WIFEXITED(program->wait_status) &&
           collection->end_at == NEVER && session_prepare_next_run(&collection->session)) {
        signal_witness_stop(&program->witness);
        if (failed(program_start(program, request->arguments, request->working_folder,
                                 &source->environment)))
            break;
        program->has_ended = false;
        error_destroy(source->operations->begin(source, program->pid));
        follow(collection);
    }
    program->usage = usage;
}

static uint64_t from_timeval(struct timeval time)
{
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_usec * MICROSECOND;
}

static struct end_record describe_end(const struct collection *collection)
{
    const struct program *program = &collection->program;
    if (!program->has_ended)
        return (struct end_record){.how = has_target_ended(collection) ? PROGRAM_ENDED
                                                                       : PROGRAM_RAN_ON,
                                   .code = program->pid && collection->ending == ENDS_BY_SIGNAL};
    int status = program->wait_status;
    return (struct end_record){
        .how = WIFSIGNALED(status) ? PROGRAM_KILLED : PROGRAM_EXITED,
        .code = (uint64_t)(WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status)),
        .charged_time =
            from_timeval(program->usage.ru_utime) + from_timeval(program->usage.ru_stime),
        .charged_kernel_time = from_timeval(program->usage.ru_stime),
    };
}

/* Deals with a program that was started here and has outlived the collection. */
static int see_program_out(struct collection *collection)
{
    struct program *program = &collection->program;
    if (program->has_ended)
        return program_exit_status(program);
    if (!program->pid)
        return 0;
    if (collection->ending == ENDS_BY_SIGNAL) {
        collection->request->notify(
            "the collection has ended, and its result is complete. The program got "
            "the signal but is still running; waiting for it.");
        program_wait(program, NEVER);
        return program_exit_status(program);
    }
    if (collection->ending == ENDS_BY_STOP) {
        kill(program->pid, SIGTERM);
        program_wait(program, clock_now() + LONGEST_WAIT_AFTER_STOP);
    }
    AUTO_FREE char *news =
        program->has_ended
            ? string_copy("the collection was stopped, and the program was sent SIGTERM.")
            : string_format("the collection has ended. The program runs on, as process %d.",
                            program->pid);
    collection->request->notify(news);
    return 0;
}

static char *describe_target(const struct collect_request *request)
{
    if (!request->arguments)
        return request->target_pid ? running_command(request->target_pid)
                                   : string_copy("[the whole machine]");
    struct buffer command = {};
    for (char *const *argument = request->arguments; *argument; argument++)
        shell_add_word(&command, *argument);
    return buffer_as_string(&command);
}

static struct error *begin(struct collection *collection, struct source *source,
                           struct collect_outcome *outcome)
{
    const struct collect_request *request = collection->request;
    if (request->is_system_wide && chmod(outcome->result, 0700) != 0)
        return error_from_errno("cannot make %s private", outcome->result);
    collection->listener = control_listen(
        outcome->result, request->participant ? request->participant->place.rank : 0);
    AUTO_FREE char *command = describe_target(request);
    TRY(session_init(&collection->session, request, source, outcome->result, command));
    session_watch(&collection->session, collection->program.signals);
    session_watch(&collection->session, collection->listener);
    if (request->arguments) {
        struct error *error = program_start(&collection->program, request->arguments,
                                            request->working_folder, &source->environment);
        if (error) {
            outcome->exit_status = error->number == ENOENT ? 127 : 126;
            return error;
        }
    }
    TRY(source_begin(source, request->target_pid ?: collection->program.pid));
    uint64_t now = session_elapsed(&collection->session);
    collection->end_at = request->duration ? now + request->duration : NEVER;
    collection->resume_at = request->resume_after ? now + request->resume_after : NEVER;
    return nullptr;
}

static void finish(struct collection *collection, struct collect_outcome *outcome)
{
    struct session *session = &collection->session;
    session_finish(session, describe_end(collection));
    outcome->samples = session->pipeline.samples;
    outcome->stacks = session->pipeline.samples;
    outcome->cut_stacks = session->pipeline.cut_stacks;
    outcome->lost_samples = session->pipeline.progress.lost_samples;
    outcome->is_cut_short = session->write_failed || session->has_given_up;
    if (collection->stopper >= 0)
        control_answer(collection->stopper, "complete");
}

static struct error *claim_result(const struct collect_request *request, char **result,
                                  bool *was_there)
{
    if (!request->claimed_result)
        return result_create(request->result_pattern, request->analysis_code, result, was_there);
    *result = string_copy(request->claimed_result);
    return nullptr;
}

struct error *collect(const struct collect_request *request, struct collect_outcome *outcome)
{
    *outcome = (struct collect_outcome){.exit_status = 1};
    struct collection collection = {
        .request = request,
        .target_birth = request->target_pid ? process_birth((uint64_t)request->target_pid) : 0,
        .listener = -1,
        .stopper = -1,
        .ending = ENDS_BY_STOP,
    };
    program_init(&collection.program);
    struct source *source = nullptr;
    bool was_there = false;
    struct error *error = source_create(request, &source)
                              ?: claim_result(request, &outcome->result, &was_there)
                              ?: begin(&collection, source, outcome);
    if (!error) {
        follow(&collection);
        run_again_as_needed(&collection, source);
        finish(&collection, outcome);
    } else if (outcome->result && !request->claimed_result) {
        result_abandon(outcome->result, was_there);
    }
    close_at(&collection.listener);
    session_deinit(&collection.session);
    source_destroy(source);
    if (!error)
        outcome->exit_status = see_program_out(&collection);
    program_deinit(&collection.program);
    return error;
}
