/*
 * Alone, a reader decodes records in place. Among a crowd of busy threads, a reader that loses the
 * CPU may not get it back for a second. So emptying the rings is then apart from unwinding, and
 * holds no lock: a reader copies the records, and keeps the copy only if no other was quicker.
 */
#include "collect/perf_source.h"

#include <stdatomic.h>

#include "base/clock.h"
#include "collect/perf_attach.h"
#include "collect/perf_records.h"
#include "collect/reader_pool.h"
#include "collect/record_queue.h"

#define COUNTING_PERIOD (500 * MILLISECOND)
#define SHORTEST_TRAFFIC_PERIOD (10 * MILLISECOND)

struct perf_source {
    struct source source;
    struct perf_events events;
    struct perf_decoder decoder;
    struct record_queue queue;
    atomic_size_t copies_made;
    struct slab *taken; /* by the holder of the pipeline */
    bool is_stopped, is_paused;
    uint64_t next_counting, first_run_cpu_time;
};

static struct perf_source *own(struct source *source)
{
    return (struct perf_source *)source;
}

/* In a slab, each record has this before it. */
struct record_head {
    uint64_t kind, time, size;
};

struct copy {
    struct perf_source *source;
    struct slab_list slabs;
    bool is_full;
};

static bool add_to_slab(const struct perf_events *events, struct slab *slab,
                        struct record_head head, struct bytes record)
{
    struct buffer *out = slab ? &slab->bytes : nullptr;
    if (!out || out->capacity - out->count < sizeof head)
        return false;
    uint8_t *start = out->items + out->count;
    head.size = perf_record_compact(events, head.kind, record, start + sizeof head,
                                    out->capacity - out->count - sizeof head);
    memcpy(start, &head, sizeof head);
    out->count += head.size ? sizeof head + head.size : 0;
    return head.size;
}

static void copy_record(void *context, enum ring_kind kind, uint64_t time, struct bytes record)
{
    struct copy *copy = context;
    const struct perf_events *events = &copy->source->events;
    struct record_head head = {kind, time, 0};
    if (!add_to_slab(events, copy->slabs.last, head, record))
        copy->is_full = !record_queue_extend(&copy->source->queue, &copy->slabs) ||
                        !add_to_slab(events, copy->slabs.last, head, record);
}

/* With the queue full, records stay in the rings, and the kernel counts those that it drops. */
static void set_aside(struct source *base)
{
    struct perf_source *source = own(base);
    const struct perf_ring *rings = source->events.rings.items;
    size_t count = source->events.rings.count, copies_before = source->copies_made;
    struct copy copy = {.source = source};
    struct ring_position positions[count];
    perf_rings_read(rings, count, positions, copy_record, &copy, &copy.is_full);

    pthread_mutex_lock(&source->queue.lock);
    if (copy.slabs.first && source->copies_made == copies_before) {
        perf_rings_release(rings, count, positions);
        source->copies_made++;
        record_queue_append(&source->queue, copy.slabs);
        copy.slabs.first = nullptr;
    }
    pthread_mutex_unlock(&source->queue.lock);
    record_queue_recycle(&source->queue, copy.slabs.first);
}

static uint64_t elapsed(const struct perf_source *source)
{
    return clock_now() - source->source.pipeline->origin;
}

static void read_bandwidth(struct perf_source *source, uint64_t shortest_period)
{
    struct counters *counters = &source->events.counters;
    if (counters->bandwidth.counters.count &&
        elapsed(source) >= counters->bandwidth.last_time + shortest_period)
        bandwidth_read(&counters->bandwidth,
                       source->is_paused || counters->run ? nullptr
                                                          : &source->source.pipeline->recorder,
                       elapsed(source));
}

static void record_counts(struct perf_source *source)
{
    counters_record(&source->events.counters, &source->source.pipeline->recorder, elapsed(source));
    source->next_counting = elapsed(source) + COUNTING_PERIOD;
}

static bool deliver_until(struct perf_source *source, uint64_t deadline)
{
    read_bandwidth(source, source->is_stopped ? 0 : SHORTEST_TRAFFIC_PERIOD);
    while (source->taken || (source->taken = record_queue_take(&source->queue))) {
        struct slab *slab = source->taken;
        if (clock_now() >= deadline)
            return false;
        const struct record_head *head = (const void *)(slab->bytes.items + slab->delivered);
        perf_decode_record(&source->decoder, head->kind, head->time,
                           (struct bytes){(const uint8_t *)(head + 1), head->size});
        slab->delivered += sizeof *head + head->size;
        if (slab->delivered == slab->bytes.count)
            record_queue_recycle(&source->queue, TAKE(source->taken));
    }
    return true;
}

/* Turns grow with the queue, so that they keep up however dear the samples are. */
static bool deliver_queued(struct source *base)
{
    return deliver_until(own(base), clock_now() + CROWDED_TURN * (1 + own(base)->queue.in_use));
}

static void deliver_all(struct source *base)
{
    struct perf_source *source = own(base);
    const struct perf_ring *rings = source->events.rings.items;
    size_t count = source->events.rings.count;
    deliver_until(source, UINT64_MAX);
    struct ring_position positions[count];
    perf_rings_read(rings, count, positions, perf_decode_record, &source->decoder, nullptr);
    perf_rings_release(rings, count, positions);
    /* The kernel visits every thread for each count, so a crowd's readers leave this to the end. */
    if (source->is_stopped || elapsed(source) >= source->next_counting)
        record_counts(source);
    if (source->is_stopped && !source->events.counters.run) {
        uint64_t lost = perf_events_lost_samples(&source->events);
        base->pipeline->progress.lost_samples = MAX(base->pipeline->progress.lost_samples, lost);
    }
}

static struct error *begin(struct source *base, pid_t pid)
{
    struct perf_source *source = own(base);
    const struct collect_request *request = source->events.request;
    source->decoder = (struct perf_decoder){
        base->pipeline, &source->events, (uint32_t)getpid(),
        request->ignores_children && !request->is_system_wide ? (uint32_t)pid : 0,
        source->decoder.spawners};
    bandwidth_read(&source->events.counters.bandwidth, nullptr, elapsed(source));
    source->is_paused = request->starts_paused;
    if (request->is_system_wide)
        perf_events_switch(&source->events, RING_SAMPLES, !request->starts_paused);
    else if (request->target_pid)
        return perf_attach(&source->events, base, pid);
    return nullptr;
}

static uint64_t cpu_time(struct source *base)
{
    return own(base)->first_run_cpu_time ?: perf_events_cpu_time(&own(base)->events);
}

static bool prepare_next_run(struct source *base)
{
    struct perf_source *source = own(base);
    const struct counters *counters = &source->events.counters;
    if (counters->run + 1 == counters_run_count(counters))
        return false;
    record_counts(source);
    source->first_run_cpu_time = cpu_time(base);
    base->pipeline->clocks.polls_nothing = true;
    struct error *error = perf_events_prepare_next_run(&source->events);
    AUTO_FREE char *news = string_format("run %u of %u, for more of the events.", counters->run + 1,
                                         counters_run_count(counters));
    source->events.request->notify(error ? error->message : news);
    return !failed(error);
}

static void set_paused(struct source *base, bool is_paused)
{
    perf_events_switch(&own(base)->events, RING_SAMPLES, !is_paused);
    read_bandwidth(own(base), 0);
    own(base)->is_paused = is_paused;
}

static void stop(struct source *base)
{
    for (enum ring_kind kind = 0; kind < RING_KIND_COUNT; kind++)
        perf_events_switch(&own(base)->events, kind, false);
    own(base)->is_stopped = true;
}

static void destroy(struct source *base)
{
    perf_spawners_deinit(&own(base)->decoder.spawners);
    perf_events_deinit(&own(base)->events);
    record_queue_deinit(&own(base)->queue);
    free(base);
}

struct error *perf_source_create(const struct collect_request *request, struct source **out)
{
    static const struct source_operations operations = {
        begin,      deliver_all, set_aside, deliver_queued,  cpu_time,
        set_paused, stop,        destroy,   prepare_next_run};
    struct perf_source *source = allocate(1, sizeof *source);
    struct error *error = perf_events_init(&source->events, request);
    if (error) {
        destroy(&source->source);
        return error;
    }
    record_queue_init(&source->queue);
    source->source = (struct source){
        .operations = &operations,
        .name = source->events.counters.plan.count ? SAMPLER_NAME_COUNTERS : "kernel-timer",
        .cpu_id = sysfs_cpu_id(),
        .interval = request->interval,
        .kernel_sampled = source->events.kernel_sampled,
        .stack_copy_size = source->events.stack_copy_size,
        .fill_time = perf_events_fill_time(&source->events),
    };
    vector_for (ring, &source->events.rings)
        vector_push(&source->source.descriptors, ring->descriptor);
    if (request->is_system_wide)
        perf_events_switch(&source->events, RING_TASKS, true);
    *out = &source->source;
    return nullptr;
}
