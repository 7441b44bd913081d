#include "collect/source.h"

#include "base/clock.h"
#include "collect/agent_launch.h"
#include "collect/agent_link.h"
#include "collect/agent_source.h"
#include "collect/counter_plan.h"
#include "collect/perf_source.h"

static struct error *fall_back(const struct collect_request *request, struct error *refusal,
                               struct source **source)
{
    struct error *error = agent_source_create(request, source);
    if (error) {
        refusal = error_advise(refusal, "Nor is there another way: %s", error->message);
        error_destroy(error);
        return refusal;
    }
    int length = (int)strcspn(refusal->message, "\n");
    AUTO_FREE char *notice =
        string_format("%.*s; using the in-process sampler, every %g ms.",
                      length - (refusal->message[length - 1] == '.'), refusal->message,
                      (double)(*source)->interval / (double)MILLISECOND);
    request->notify(notice);
    error_destroy(refusal);
    return nullptr;
}

/* Hotspots do without it, and the verdict tells if that cost any stacks. */
static void add_agent(struct source *source, const struct collect_request *request)
{
    uint32_t duties = agent_duties_for(request);
    struct error *error = agent_check_target(request) ?: agent_link_create(source, request, duties);
    if (error && request->follows_waits)
        request->notify(request->arguments
                            ? "the agent cannot be loaded into this program, so its waits have no "
                              "holders, and few stacks. Link it dynamically, and "
                              "keep libdwell-agent.so beside Dwell."
                            : "a running program has no agent, so its waits have no holders, and "
                              "few stacks. For those, let Dwell start it.");
    else if (error && request->follows_heap)
        request->notify("heap blocks will not be named: that needs a dynamically linked program "
                        "that Dwell starts, and libdwell-agent.so beside Dwell.");
    error_destroy(error);
}

static void add_wake_trace(struct source *source)
{
    wake_trace_init(&source->wake_trace);
    vector_for (ring, &source->wake_trace.rings)
        vector_push(&source->descriptors, ring->descriptor);
}

struct error *source_create(const struct collect_request *request, struct source **source)
{
    if (request->sampler == SAMPLER_IN_PROCESS)
        return agent_source_create(request, source);
    struct error *refusal = perf_source_create(request, source);
    if (refusal && request->events.choice > EVENTS_CYCLES)
        return advise_nearest_analysis(refusal, request);
    if (!refusal)
        add_agent(*source, request);
    if (!refusal && request->follows_waits && request->arguments && (*source)->kernel_sampled)
        add_wake_trace(*source);
    return refusal && agent_suits(request) ? fall_back(request, refusal, source) : refusal;
}

void source_destroy(struct source *source)
{
    if (!source)
        return;
    agent_link_destroy(source->agent);
    wake_trace_deinit(&source->wake_trace);
    free(source->cpu_id);
    vector_deinit(&source->descriptors);
    string_vector_deinit(&source->environment);
    source->operations->destroy(source);
}

struct error *source_begin(struct source *source, pid_t pid)
{
    if (source->agent)
        agent_link_begin(source->agent);
    return source->operations->begin ? source->operations->begin(source, pid) : nullptr;
}

static void deliver_rest(struct source *source)
{
    if (source->agent)
        agent_link_deliver_rest(source->agent);
    wake_trace_deliver(&source->wake_trace, source->pipeline);
}

void source_deliver_all(struct source *source)
{
    if (source->agent)
        agent_link_gather(source->agent);
    if (source->operations->deliver_all)
        source->operations->deliver_all(source);
    deliver_rest(source);
}

/* A message needs the records that came before it, and those are set aside after it is gathered. */
void source_deliver_queued(struct source *source)
{
    if (source->agent) {
        agent_link_gather(source->agent);
        source->operations->set_aside(source);
    }
    if (source->operations->deliver_queued(source))
        deliver_rest(source);
}

uint64_t source_cpu_time(struct source *source)
{
    return source->operations->cpu_time ? source->operations->cpu_time(source) : 0;
}

void source_finish(struct source *source, uint64_t time)
{
    if (source->pipeline->follows_waits && source->agent)
        agent_link_cut_waits(source->agent, time);
    else if (source->pipeline->follows_waits)
        blocked_time_flush(&source->pipeline->blocked, time, true);
}

void source_set_paused(struct source *source, uint64_t time, bool is_paused)
{
    if (source->operations->set_paused)
        source->operations->set_paused(source, is_paused);
    if (source->agent)
        agent_link_set_paused(source->agent, is_paused);
    struct pipeline *pipeline = source->pipeline;
    if (is_paused)
        source_finish(source, time);
    else
        pipeline->waits.counts_from = time;
    pipeline->waits.is_paused = is_paused;
}

void source_stop(struct source *source)
{
    if (source->operations->stop)
        source->operations->stop(source);
    if (source->agent)
        agent_link_stop(source->agent);
}
