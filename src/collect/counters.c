#include "collect/counters.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "collect/perf_events.h"
#include "pmu/generic_events.h"

static uint64_t count_of(int descriptor)
{
    uint64_t values[2] = {};
    return read(descriptor, values, sizeof values) > 0 ? values[0] : 0;
}

struct error *counters_open(struct counters *counters, struct counter_place place)
{
    int leader = -1;
    vector_for (event, &counters->plan) {
        leader = event->joins_group ? leader : -1;
        if (event->run != counters->run || (event->has_cpus && !CPU_ISSET(place.cpu, &event->cpus)))
            continue;
        struct perf_event_attr attributes = event->attributes;
        int descriptor = perf_event_open(&attributes, place.thread, place.cpu, leader);
        if (descriptor < 0)
            return error_advise(error_from_errno("cannot open the event %s", event->name), "%s",
                                errno == EMFILE
                                    ? "Each event needs a descriptor for each CPU, and for "
                                      "each thread attached to."
                                    : "Another program may have the counters.");
        leader = leader < 0 ? descriptor : leader;
        uint32_t index = (uint32_t)(event - counters->plan.items);
        vector_push(&counters->open,
                    {index, descriptor, place.timer, {.wanted_time = count_of(place.timer)}});
        uint64_t id;
        if (ioctl(descriptor, PERF_EVENT_IOC_ID, &id) != 0 ||
            (!event->is_unsampled && ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, place.ring) != 0))
            return error_from_errno("cannot take the samples of %s", event->name);
        *map_slot(&counters->event_by_id, id) = index;
        if (place.starts_now)
            ioctl(descriptor, PERF_EVENT_IOC_ENABLE, 0);
    }
    return nullptr;
}

uint32_t counters_run_count(const struct counters *counters)
{
    uint32_t last = 0;
    vector_for (event, &counters->plan)
        last = MAX(last, event->run);
    return last + 1;
}

void counters_close(struct counters *counters)
{
    vector_for (counter, &counters->open)
        close(counter->descriptor);
    vector_deinit(&counters->open);
}

void counters_deinit(struct counters *counters)
{
    counters_close(counters);
    event_plan_deinit(&counters->plan);
    map_deinit(&counters->event_by_id);
    bandwidth_deinit(&counters->bandwidth);
}

void counters_switch(const struct counters *counters, bool is_on)
{
    vector_for (counter, &counters->open)
        if (!counters->plan.items[counter->event].joins_group)
            ioctl(counter->descriptor, is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

bool counters_read_sample(const struct counters *counters, struct bytes record,
                          const struct planned_event **event, struct perf_sample *sample)
{
    struct cursor in = cursor_over(record);
    uint32_t type = cursor_u32(&in);
    cursor_u32(&in);
    uint32_t index = map_get(&counters->event_by_id, cursor_u64(&in));
    if (type != PERF_RECORD_SAMPLE || index == NONE)
        return false;
    *event = &counters->plan.items[index];
    return perf_sample_read(&(*event)->attributes, record, sample);
}

void counters_deliver(struct pipeline *pipeline, uint64_t time, uint16_t mode,
                      const struct planned_event *event, const struct perf_sample *sample)
{
    struct recorder *recorder = &pipeline->recorder;
    struct thread *thread = tasks_get(&pipeline->tasks, time, sample->pid, sample->tid);
    struct capture capture = perf_sample_capture(&event->attributes, sample);
    uint64_t interrupted = capture.registers.values[REGISTER_PC];
    enum stack_end end = pipeline_unwind(pipeline, thread, &capture);
    if (mode == PERF_RECORD_MISC_USER)
        end = undo_skid(&pipeline->stacks, thread->process, end, interrupted, sample->ip);
    struct access_row access = {.sample = {time, tasks_sample_id(&pipeline->tasks, thread),
                                           stack_tree_commit(&pipeline->stacks, end),
                                           recorder_text(recorder, event->name), sample->period}};
    recorder_add_row(recorder, SERIES_EVENT_SAMPLES, &access.sample);
    pipeline->progress.copied_stack_bytes += sample->stack.size;
    if (perf_sample_access(sample, &access))
        data_objects_record(&pipeline->objects, &pipeline->stacks, thread->process, &capture,
                            access);
}

static void add_growth(uint64_t *sum, uint64_t *recorded, uint64_t now)
{
    *sum += subtract_or_zero(now, *recorded);
    *recorded = MAX(now, *recorded);
}

void counters_record(struct counters *counters, struct recorder *recorder, uint64_t time)
{
    AUTO_FREE struct event_count_row *rows = allocate(counters->plan.count, sizeof *rows);
    int timer = -1;
    uint64_t wanted_time = 0;
    vector_for (counter, &counters->open) {
        uint64_t values[3] = {};
        wanted_time = counter->timer == timer ? wanted_time : count_of(timer = counter->timer);
        if (read(counter->descriptor, values, sizeof values) <= 0)
            continue;
        struct event_count_row *row = &rows[counter->event], *recorded = &counter->recorded;
        add_growth(&row->count, &recorded->count, values[0]);
        add_growth(&row->running_time, &recorded->running_time, values[1]);
        add_growth(&row->lost_samples, &recorded->lost_samples, values[2]);
        /* A software event never waits for a counter. */
        add_growth(&row->wanted_time, &recorded->wanted_time,
                   counters->plan.items[counter->event].is_hardware ? wanted_time : 0);
    }
    vector_for (event, &counters->plan) {
        struct event_count_row *row = &rows[event - counters->plan.items];
        row->time = time;
        row->wanted_time += event->run > counters->run; /* its run may never come */
        row->event = recorder_text(recorder, event->name);
        row->flags = EVENT_IS_COUNTED | (is_clock_event(&event->attributes) ? EVENT_IS_CLOCK : 0) |
                     (event->is_unsampled ? EVENT_IS_UNSAMPLED : EVENT_HAS_STACKS);
        recorder_add_row(recorder, SERIES_EVENT_COUNTS, row);
    }
}
