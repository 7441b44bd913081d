#include "collect/collect.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/parallel.h"
#include "base/text.h"
#include "collect/machine.h"
#include "collect/perf_source.h"
#include "collect/program.h"
#include "collect/reader_pool.h"
#include "result/folder.h"
#include "result/liveness.h"

#define FLUSH_PERIOD (700 * MILLISECOND)
/* Short enough to open a new binary before a build deletes it. */
#define LONGEST_SLEEP_MS 100
/* How long a program may take over its shutdown and still have that recorded. */
#define SHUTDOWN_GRACE (2 * SECOND)
#define LARGEST_BACKLOG (16 * MIB)
#define TIME_UNITS_PER_INTERVAL 4
#define LONGEST_TURN_IN_A_CROWD (150 * MICROSECOND)
#define READER_TURNS_PER_FILL 8

struct session {
    const struct collect_request *request;
    struct program program;
    struct perf_source source;
    struct reader_pool readers;
    size_t usable_cpus;
    uint64_t stolen_at_start;
    _Atomic uint64_t cpu_time; /* the program's, as last read */

    pthread_mutex_t lock; /* among readers, it guards all below */
    struct pipeline pipeline;
    uint64_t last_flush;
    bool write_failed, has_given_up;
};

static uint64_t elapsed(const struct session *session)
{
    return clock_now() - session->pipeline.origin;
}

static void notify(const struct session *session, struct error *news)
{
    session->request->notify(news->message);
    error_destroy(news);
}

static void flush(struct session *session, uint64_t time, uint64_t sweep_deadline,
                  const struct end_record *end)
{
    session->last_flush = time;
    struct error *error =
        pipeline_flush(&session->pipeline, time, session->cpu_time, sweep_deadline, end);
    bool is_news = error && !session->write_failed;
    session->write_failed = error;
    if (is_news && end)
        notify(session, error_advise(error, "The end of the recording is lost. Free some space, or "
                                            "collect into another place with -r DIR."));
    else if (is_news)
        notify(session,
               error_advise(error, "The program runs on. Samples wait in memory: free some "
                                   "space now, and none are lost."));
    else
        error_destroy(error);

    if (!end && recorder_backlog(&session->pipeline.recorder) > LARGEST_BACKLOG) {
        session->has_given_up = true;
        perf_events_stop(&session->source.events);
        notify(session, error_new("the recording still cannot be written, so sampling has stopped. "
                                  "The program runs on."));
    }
}

static bool is_flush_due(const struct session *session)
{
    return elapsed(session) - session->last_flush >= FLUSH_PERIOD && !session->has_given_up;
}

static void take_turn_alone(struct session *session)
{
    perf_source_deliver_all(&session->source);
    generated_code_read(&session->pipeline.generated, session->pipeline.origin, elapsed(session));
    if (is_flush_due(session)) {
        session->cpu_time = perf_events_cpu_time(&session->source.events);
        flush(session, elapsed(session), UINT64_MAX, NULL);
    }
    reader_pool_fit(&session->readers, session->pipeline.tasks.live_threads, session->usable_cpus);
}

/* The longer a reader works, the longer it waits if it loses the CPU, and the pipeline with it. */
static void take_turn_in_crowd(void *context)
{
    struct session *session = context;
    perf_source_set_aside(&session->source);
    if (pthread_mutex_trylock(&session->lock) != 0)
        return;
    uint64_t deadline = clock_now() + LONGEST_TURN_IN_A_CROWD;
    bool flushes = is_flush_due(session);
    if (flushes) {
        flush(session, elapsed(session), 0, NULL);
    } else {
        perf_source_deliver_queued(&session->source, deadline);
        thread_clocks_continue_sweep(&session->pipeline.clocks, elapsed(session), deadline);
    }
    size_t threads = session->pipeline.tasks.live_threads;
    pthread_mutex_unlock(&session->lock);
    if (flushes) /* for the next one: the kernel visits every thread to add this up */
        session->cpu_time = perf_events_cpu_time(&session->source.events);
    reader_pool_fit(&session->readers, threads, session->usable_cpus);
}

static int watch_for_work(const struct session *session)
{
    int watcher = epoll_create1(EPOLL_CLOEXEC);
    epoll_ctl(watcher, EPOLL_CTL_ADD, session->program.signals,
              &(struct epoll_event){.events = EPOLLIN, .data.u32 = true});
    vector_for (ring, &session->source.events.rings)
        epoll_ctl(watcher, EPOLL_CTL_ADD, ring->descriptor,
                  &(struct epoll_event){.events = EPOLLIN | EPOLLET});
    return watcher;
}

static void follow_program(struct session *session)
{
    AUTO_CLOSE int watcher = watch_for_work(session);
    reader_ask_for_short_slices();
    uint64_t deadline = UINT64_MAX;
    /* Most files are mapped at the start, so the first looks come sooner. */
    for (int sleep_ms = 2; !session->program.has_ended && elapsed(session) < deadline;
         sleep_ms = MIN(2 * sleep_ms, LONGEST_SLEEP_MS)) {
        struct epoll_event ready[16];
        bool has_signal = false;
        if (session->readers.count) {
            /* This thread saves its share of the CPU for passing signals on. */
            has_signal =
                poll(&(struct pollfd){session->program.signals, POLLIN, 0}, 1, sleep_ms) > 0;
        } else {
            for (int count = epoll_wait(watcher, ready, COUNT_OF(ready), sleep_ms); count > 0;
                 count--)
                has_signal |= ready[count - 1].data.u32;
            take_turn_alone(session);
        }
        if (has_signal && program_poll(&session->program))
            deadline = MIN(deadline, elapsed(session) + SHUTDOWN_GRACE);
    }
}

static uint64_t from_timeval(struct timeval time)
{
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_usec * MICROSECOND;
}

static void finish_recording(struct session *session)
{
    uint64_t end_time = elapsed(session);
    const struct program *program = &session->program;
    perf_events_stop(&session->source.events);
    reader_pool_stop(&session->readers);
    perf_source_deliver_all(&session->source);

    session->cpu_time = perf_events_cpu_time(&session->source.events);
    uint64_t lost = perf_events_lost_samples(&session->source.events);
    session->pipeline.progress.lost_samples = MAX(session->pipeline.progress.lost_samples, lost);

    int status = program->wait_status;
    struct end_record end = {
        .how = !program->has_ended   ? PROGRAM_RAN_ON
               : WIFSIGNALED(status) ? PROGRAM_KILLED
                                     : PROGRAM_EXITED,
        .code = (uint64_t)(WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status)),
        .charged_time =
            from_timeval(program->usage.ru_utime) + from_timeval(program->usage.ru_stime),
        .charged_kernel_time = from_timeval(program->usage.ru_stime),
        .stolen_time = subtract_or_zero(machine_stolen_time(), session->stolen_at_start),
        .processes_left = session->pipeline.tasks.live_processes,
    };
    if (session->has_given_up)
        flush(session, session->last_flush, 0, NULL);
    else
        flush(session, end_time, UINT64_MAX, &end);
}

static struct error *start_recording(struct session *session, const char *result)
{
    const struct collect_request *request = session->request;
    AUTO_BUFFER struct buffer command = {0};
    for (char *const *argument = request->arguments; *argument; argument++) {
        buffer_text(&command, command.count ? " " : "");
        shell_quote(&command, *argument);
    }
    CLEANUP(arena_deinit) struct arena strings = {0};
    struct run_facts facts = {
        .analysis = request->analysis,
        .sampler = "kernel-timer",
        .command = buffer_as_string(&command),
        .version = DWELL_VERSION,
        .cpu_count = session->source.events.cpu_count,
        .interval = request->interval,
        .time_unit = MIN(request->interval, MILLISECOND) / TIME_UNITS_PER_INTERVAL,
        .kernel_sampled = session->source.events.kernel_sampled,
        .stack_copy_size = session->source.events.stack_copy_size,
    };
    machine_describe(&facts, &strings);
    liveness_describe_self(&facts, &strings);
    session->stolen_at_start = machine_stolen_time();
    facts.start_date = clock_read(CLOCK_REALTIME);
    facts.run_id = arena_format(&strings, "%" PRIx64 "-%x", facts.start_date, (unsigned)getpid());
    session->source.decoder = (struct perf_decoder){&session->pipeline, &session->source.events};
    TRY(pipeline_init(&session->pipeline, result, &facts, clock_now()));
    flush(session, 0, 0, NULL);
    return NULL;
}

static struct error *run(struct session *session, struct collect_outcome *outcome)
{
    TRY(start_recording(session, outcome->result));
    struct error *error = program_start(&session->program, session->request->arguments);
    if (error) {
        outcome->exit_status = error->number == ENOENT ? 127 : 126;
        return error;
    }
    session->readers = (struct reader_pool){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .drain = take_turn_in_crowd,
        .context = session,
        .turn = perf_events_fill_time(&session->source.events) / READER_TURNS_PER_FILL,
    };
    follow_program(session);
    finish_recording(session);
    perf_events_deinit(&session->source.events);
    if (!session->program.has_ended)
        notify(session, error_new("the collection has ended, and %s is complete. The program got "
                                  "the signal but is still running; waiting for it.",
                                  outcome->result));
    program_wait(&session->program);
    outcome->exit_status = program_exit_status(&session->program);
    outcome->samples = session->pipeline.samples;
    outcome->lost_samples = session->pipeline.progress.lost_samples;
    outcome->is_cut_short = session->write_failed || session->has_given_up;
    return NULL;
}

struct error *collect(const struct collect_request *request, struct collect_outcome *outcome)
{
    *outcome = (struct collect_outcome){.exit_status = 1};
    struct session session = {
        .request = request,
        .usable_cpus = usable_cpu_count(),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    program_init(&session.program);
    record_queue_init(&session.source.queue);
    bool was_there = false;
    struct error *error = perf_events_init(&session.source.events, request->interval)
                              ?: result_create(request->result_pattern, request->analysis_code,
                                               &outcome->result, &was_there)
                              ?: run(&session, outcome);
    if (error && outcome->result)
        result_abandon(outcome->result, was_there);
    pipeline_deinit(&session.pipeline);
    perf_events_deinit(&session.source.events);
    record_queue_deinit(&session.source.queue);
    program_deinit(&session.program);
    return error;
}
