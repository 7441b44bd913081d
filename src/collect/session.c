#include "collect/session.h"

#include <inttypes.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/parallel.h"
#include "collect/agent_link.h"
#include "collect/machine.h"
#include "result/liveness.h"

#define FLUSH_PERIOD (700 * MILLISECOND)
#define GLIMPSE_PERIOD (5 * MILLISECOND)
#define LARGEST_BACKLOG (16 * MIB)
#define TIME_UNITS_PER_INTERVAL 4
#define READER_TURNS_PER_FILL 8

uint64_t session_elapsed(const struct session *session)
{
    return clock_now() - session->pipeline.origin;
}

static void notify(const struct session *session, struct error *news)
{
    session->request->notify(news->message);
    error_destroy(news);
}

static void read_counted_time(struct session *session)
{
    session->counted_time = source_cpu_time(session->source);
}

static uint64_t cpu_time(const struct session *session)
{
    uint64_t counted = session->is_paused ? session->counted_at_pause : session->counted_time;
    uint64_t ticks = session->pipeline.samples + session->pipeline.progress.lost_samples;
    return counted ? subtract_or_zero(counted, session->counted_while_paused)
                   : ticks * session->source->interval;
}

static void count_paused_time(struct session *session, uint64_t time)
{
    uint64_t span = subtract_or_zero(time, session->paused_until_now);
    if (session->is_paused && span) {
        session->pipeline.progress.paused_time += span;
        recorder_add_row(&session->pipeline.recorder, SERIES_PAUSES,
                         &(struct pause_row){session->paused_until_now, span, span});
    }
    session->paused_until_now = time;
}

static void flush(struct session *session, uint64_t time, uint64_t sweep_deadline,
                  const struct end_record *end)
{
    session->last_flush = time;
    count_paused_time(session, time);
    struct error *error =
        pipeline_flush(&session->pipeline, time, cpu_time(session), sweep_deadline, end);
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

    if (session->pipeline.limiter.trouble)
        notify(session, TAKE(session->pipeline.limiter.trouble));
    if (!end && recorder_backlog(&session->pipeline.recorder) > LARGEST_BACKLOG &&
        session->write_failed) {
        session->has_given_up = true;
        source_stop(session->source);
        notify(session, error_new("the recording still cannot be written, so sampling has stopped. "
                                  "The program runs on."));
    }
}

static bool is_flush_due(const struct session *session)
{
    return session_elapsed(session) - session->last_flush >= FLUSH_PERIOD && !session->has_given_up;
}

static void add_readers_if_needed(struct session *session, size_t threads)
{
    if (session->source->operations->set_aside)
        reader_pool_fit(&session->readers, threads, session->usable_cpus);
}

static void glimpse_if_due(struct session *session)
{
    if (!session->request->follows_waits || session_elapsed(session) < session->next_glimpse)
        return;
    blocked_time_glimpse(&session->pipeline.blocked);
    session->next_glimpse = session_elapsed(session) + GLIMPSE_PERIOD;
}

static void take_turn_alone(struct session *session)
{
    source_deliver_all(session->source);
    glimpse_if_due(session);
    generated_code_read(&session->pipeline.generated, session->pipeline.origin,
                        session_elapsed(session));
    if (is_flush_due(session)) {
        read_counted_time(session);
        flush(session, session_elapsed(session), UINT64_MAX, nullptr);
    }
    add_readers_if_needed(session, session->pipeline.tasks.live_threads);
}

static void take_turn_in_crowd(void *context)
{
    struct session *session = context;
    struct source *source = session->source;
    source->operations->set_aside(source);
    if (pthread_mutex_trylock(&session->lock) != 0)
        return;
    bool flushes = is_flush_due(session);
    if (flushes) {
        flush(session, session_elapsed(session), 0, nullptr);
    } else {
        source_deliver_queued(source);
        glimpse_if_due(session);
        thread_clocks_continue_sweep(&session->pipeline.clocks, session_elapsed(session),
                                     clock_now() + CROWDED_TURN);
    }
    size_t threads = session->pipeline.tasks.live_threads;
    pthread_mutex_unlock(&session->lock);
    if (session->pipeline.asked_to) /* the first thread grants it */
        eventfd_write(source->bell, 1);
    if (flushes) /* for the next one: the kernel visits every thread to add this up */
        read_counted_time(session);
    add_readers_if_needed(session, threads);
}

void session_watch(struct session *session, int descriptor)
{
    epoll_ctl(session->watcher, EPOLL_CTL_ADD, descriptor,
              &(struct epoll_event){.events = EPOLLIN, .data.u32 = true});
}

/* Pausing delivers what has come, which may hold the next wish. */
static void grant_wish(struct session *session)
{
    for (enum program_wish wish;
         (wish = atomic_exchange(&session->pipeline.asked_to, ASKED_NOTHING));) {
        session_set_paused(session, wish == ASKED_TO_PAUSE);
        agent_link_confirm_wish(session->source->agent);
    }
}

bool session_work(struct session *session, uint64_t longest_wait)
{
    struct epoll_event ready[16];
    int count = epoll_wait(session->watcher, ready, COUNT_OF(ready),
                           (int)((longest_wait + MILLISECOND - 1) / MILLISECOND));
    bool is_called = false;
    for (int i = 0; i < count; i++)
        is_called |= ready[i].data.u32;
    if (session->readers.count) {
        if (count > is_called)
            take_turn_in_crowd(session);
        grant_wish(session);
        return is_called;
    }
    take_turn_alone(session);
    grant_wish(session);
    /* In a crowd, this thread saves its share of the CPU for signals and commands. */
    if (session->readers.count)
        vector_for (descriptor, &session->source->descriptors)
            epoll_ctl(session->watcher, EPOLL_CTL_DEL, *descriptor, nullptr);
    return is_called;
}

void session_set_paused(struct session *session, bool is_paused)
{
    struct source *source = session->source;
    pthread_mutex_lock(&session->lock);
    if (is_paused != session->is_paused && !session->has_given_up) {
        if (!session->readers.count)
            source_deliver_all(source);
        source_set_paused(source, session_elapsed(session), is_paused);
        read_counted_time(session);
        if (is_paused)
            session->counted_at_pause = session->counted_time;
        else
            session->counted_while_paused += session->counted_time - session->counted_at_pause;
        count_paused_time(session, session_elapsed(session));
        thread_clocks_set_paused(&session->pipeline.clocks, session_elapsed(session), is_paused);
        session->is_paused = is_paused;
        session->was_ever_paused = true;
    }
    pthread_mutex_unlock(&session->lock);
}

static void watch_source(struct session *session)
{
    vector_for (descriptor, &session->source->descriptors)
        epoll_ctl(session->watcher, EPOLL_CTL_ADD, *descriptor,
                  &(struct epoll_event){.events = EPOLLIN | EPOLLET});
}

bool session_prepare_next_run(struct session *session)
{
    struct source *source = session->source;
    reader_pool_stop(&session->readers);
    session->readers.stopping = false;
    watch_source(session);
    source_deliver_all(source);
    return source->operations->prepare_next_run(source);
}

void session_mark(struct session *session)
{
    pthread_mutex_lock(&session->lock);
    recorder_add_mark(&session->pipeline.recorder, session_elapsed(session));
    pthread_mutex_unlock(&session->lock);
}

struct collect_status session_status(struct session *session)
{
    pthread_mutex_lock(&session->lock);
    const struct pipeline *pipeline = &session->pipeline;
    struct collect_status status = {session_elapsed(session),
                                    cpu_time(session),
                                    pipeline->samples,
                                    pipeline->progress.lost_samples,
                                    pipeline->tasks.live_threads,
                                    session->is_paused};
    pthread_mutex_unlock(&session->lock);
    return status;
}

void session_finish(struct session *session, struct end_record end)
{
    const struct collect_request *request = session->request;
    struct source *source = session->source;
    uint64_t end_time = session_elapsed(session);
    source_stop(source);
    reader_pool_stop(&session->readers);
    source_deliver_all(source);
    source_finish(source, end_time);
    read_counted_time(session);

    /* The scheduler's totals are of use only if they are of just what was recorded. */
    if (session->was_ever_paused || request->is_system_wide || request->ignores_children ||
        request->has_cpu_mask)
        end.charged_time = end.charged_kernel_time = 0;
    if (end.charged_time)
        end.stolen_time = machine_stolen_from(session->machine_at_start, session->counted_time,
                                              session->pipeline.tasks.most_live_processes <= 1);
    if (!request->is_system_wide)
        end.processes_left = session->pipeline.tasks.live_processes;
    if (session->has_given_up)
        flush(session, session->last_flush, 0, nullptr);
    else
        flush(session, end_time, UINT64_MAX, &end);
}

struct error *session_init(struct session *session, const struct collect_request *request,
                           struct source *source, const char *result, const char *command)
{
    *session = (struct session){
        .request = request,
        .source = source,
        .readers = {.drain = take_turn_in_crowd,
                    .context = session,
                    .turn = source->fill_time / READER_TURNS_PER_FILL,
                    .lock = PTHREAD_MUTEX_INITIALIZER},
        .usable_cpus = usable_cpu_count(),
        .watcher = epoll_create1(EPOLL_CLOEXEC),
        .machine_at_start = machine_times_now(),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .is_paused = request->starts_paused,
        .was_ever_paused = request->starts_paused,
    };
    if (session->watcher < 0)
        return error_from_errno("cannot wait for samples");
    watch_source(session);

    if (source->agent)
        epoll_ctl(session->watcher, EPOLL_CTL_ADD, source->bell,
                  &(struct epoll_event){.events = EPOLLIN | EPOLLET});

    CLEANUP(arena_deinit) struct arena strings = {};
    struct run_facts facts = {
        .analysis = request->analysis,
        .sampler = source->name,
        .cpu_id = source->cpu_id,
        .command = command,
        .version = DWELL_VERSION,
        .cpu_count = (uint64_t)sysconf(_SC_NPROCESSORS_ONLN),
        .interval = source->interval,
        .time_unit = MIN(source->interval, MILLISECOND) / TIME_UNITS_PER_INTERVAL,
        .kernel_sampled = source->kernel_sampled,
        .stack_copy_size = source->stack_copy_size,
        .kept_time = request->kept_time,
        .slow_frame_time = request->slow_frame_time,
        .fast_frame_time = request->fast_frame_time,
    };
    machine_describe(&facts, &strings);
    liveness_describe_self(&facts, &strings);
    facts.start_date = clock_read(CLOCK_REALTIME);
    facts.run_id = arena_format(&strings, "%" PRIx64 "-%x", facts.start_date, (unsigned)getpid());
    if (request->participant)
        participant_describe(request->participant, &facts);
    TRY(pipeline_init(&session->pipeline, request, result, &facts, clock_now()));
    session->pipeline.tasks.finds_ranks = !request->participant;
    source->pipeline = &session->pipeline;
    flush(session, 0, 0, nullptr);
    return nullptr;
}

void session_deinit(struct session *session)
{
    if (!session->request)
        return;
    reader_pool_stop(&session->readers);
    pipeline_deinit(&session->pipeline);
    close_at(&session->watcher);
}
