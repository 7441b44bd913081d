#include "import/replay.h"

#include <fcntl.h>

#include "base/clock.h"
#include "base/text.h"
#include "collect/perf_records.h"
#include "pmu/generic_events.h"

#define FORK_IS_SYNTHESIZED PERF_RECORD_MISC_FORK_EXEC
#define LOST_ON_PURPOSE (1 << 15) /* a filter dropped them */

/* Unlike tasks_get, it never asks this machine about the thread. */
static struct thread *thread_of(struct replay *replay, uint32_t pid, uint32_t tid, const char *name)
{
    struct task_table *tasks = &replay->pipeline->tasks;
    struct thread *thread = tasks_find(tasks, tid);
    if (thread && thread->process->pid == pid)
        return thread;
    if (tid == pid) {
        tasks_exit(tasks, tid);
        tasks_exec(tasks, replay->elapsed, pid, name ?: pid ? "[unknown]" : "swapper");
        tasks_find(tasks, tid)->process->in_exec = false;
    } else {
        thread_of(replay, pid, pid, nullptr);
        tasks_fork(tasks, replay->elapsed, pid, tid, pid, pid);
    }
    return tasks_find(tasks, tid);
}

static struct replayed_event *event_at(struct replay *replay, uint32_t index)
{
    vector_extend(&replay->events, replay->header->events.count - replay->events.count);
    return &replay->events.items[index];
}

static uint64_t name_of(struct replay *replay, uint32_t index)
{
    struct described_event *event = &replay->header->events.items[index];
    if (!event->name) {
        AUTO_FREE char *name = generic_event_describe(&event->attributes);
        event->name = arena_string(&replay->header->strings, name);
    }
    return recorder_text(&replay->pipeline->recorder, event->name);
}

static void add_sample(struct replay *replay, uint32_t index, const struct perf_event_attr *layout,
                       struct event_sample_row *row)
{
    struct replayed_event *event = event_at(replay, index);
    event->weight += row->weight;
    event->has_stacks |= layout_has_stacks(layout);
    row->event = name_of(replay, index);
    recorder_add_row(&replay->pipeline->recorder, SERIES_EVENT_SAMPLES, row);
}

/* Each counter stands for its growth since the last reading. Gives that of the sample's own. */
static uint64_t add_readings(struct replay *replay, uint32_t own, const struct perf_sample *sample,
                             struct event_sample_row row)
{
    const struct perf_event_attr *layout = &replay->header->events.items[own].attributes;
    uint64_t own_weight = 0;
    for (struct cursor in = cursor_over(sample->readings); cursor_remaining(&in);) {
        struct bytes reading = cursor_take(&in, sample->reading_size);
        struct cursor at_value = cursor_over(reading),
                      at_id = cursor_at(reading, sample->reading_id_offset);
        uint64_t value = cursor_u64(&at_value), id = cursor_u64(&at_id);
        /* An inherited counter is read for each thread apart. */
        uint32_t *index =
            map_slot(&replay->reading_by_counter, id ^ pair_key(layout->inherit * sample->tid, 0));
        if (*index == NONE)
            *index = vector_push(&replay->last_readings, 0);
        uint64_t *last = &replay->last_readings.items[*index];
        row.weight = value >= *last ? value - *last : value;
        *last = value;
        uint32_t event = map_get(&replay->header->event_by_id, id);
        if (event == own) {
            own_weight = row.weight;
        } else if (event != NONE && row.weight) {
            event_at(replay, event)->is_read_along = true;
            add_sample(replay, event, layout, &row);
        }
    }
    return own_weight;
}

static void replay_sample(struct replay *replay, uint32_t event, struct bytes record)
{
    const struct perf_event_attr *layout = &replay->header->events.items[event].attributes;
    struct pipeline *pipeline = replay->pipeline;
    struct perf_sample sample;
    if (!perf_sample_read(layout, record, &sample)) {
        replay->unreadable_records++;
        return;
    }
    struct thread *thread = thread_of(replay, sample.pid, sample.tid, nullptr);
    uint16_t mode = perf_record_head(record).misc & PERF_RECORD_MISC_CPUMODE_MASK;
    struct access_row access = {
        .sample = {replay->elapsed, tasks_record_id(&pipeline->tasks, thread),
                   replay_stack(replay, thread->process, mode, layout, &sample), 0, sample.period}};
    if (sample.reading_id_offset)
        access.sample.weight = add_readings(replay, event, &sample, access.sample);
    else if (layout->freq && !(layout->sample_type & PERF_SAMPLE_PERIOD) && is_clock_event(layout))
        access.sample.weight = SECOND / MAX(layout->sample_freq, 1);
    add_sample(replay, event, layout, &access.sample);
    event_at(replay, event)->has_own_samples = true;
    replay->samples++;
    pipeline->progress.copied_stack_bytes += sample.stack.size;
    if (!perf_sample_access(&sample, &access))
        return;
    struct capture capture = perf_sample_capture(layout, &sample);
    data_objects_record(&pipeline->objects, &pipeline->stacks, thread->process, &capture, access);
}

/* The process is long gone. Its perf map may be left, but only on the machine that ran it. */
static void look_for_perf_map(const struct replay *replay, struct generated_code *code)
{
    close_at(&code->temporary_folder);
    code->temporary_folder =
        replay->is_from_here ? open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    code->inner_pid = code->pid;
    code->owner = geteuid();
}

static void replay_mapping(struct replay *replay, struct perf_event_header head, struct cursor *in)
{
    uint32_t tid;
    struct mapping_event mapping = perf_read_mapping(head, in, &tid);
    uint16_t mode = head.misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (in->overrun || head.misc & PERF_RECORD_MISC_MMAP_DATA ||
        mapping.runtime_start + mapping.size <= mapping.runtime_start)
        return;
    if (mode == PERF_RECORD_MISC_KERNEL) {
        recorded_kernel_map(&replay->kernel, &replay->pipeline->stacks, &mapping);
    } else if (mode < PERF_RECORD_MISC_HYPERVISOR) {
        if (!mapping.build_id.size)
            mapping.build_id = perf_header_build_id(replay->header, mapping.path);
        const struct process *process = thread_of(replay, mapping.pid, tid, nullptr)->process;
        bool had_generated_code = process->generated_code;
        pipeline_map(replay->pipeline, replay->elapsed, tid, mapping);
        if (process->generated_code && !had_generated_code)
            look_for_perf_map(replay, process->generated_code);
    }
}

static void replay_name(struct replay *replay, const struct perf_event_attr *layout, uint64_t clock,
                        uint16_t flags, struct cursor *in)
{
    struct task_table *tasks = &replay->pipeline->tasks;
    uint32_t pid = cursor_u32(in), tid = cursor_u32(in);
    const char *name = cursor_string(in);
    struct thread *thread = thread_of(replay, pid, tid, name);
    /* Before Linux 3.16 an exec looked like a new name, so the mappings may still hold. */
    bool may_be_exec = tid == pid && (!layout->comm_exec || !clock) && !equal(name, thread->name);
    if (flags & PERF_RECORD_MISC_COMM_EXEC) {
        tasks_exec(tasks, replay->elapsed, pid, name);
    } else if (may_be_exec && thread->process->live_threads == 1) {
        struct address_space space = {};
        address_space_copy(&space, &thread->process->space);
        tasks_exec(tasks, replay->elapsed, pid, name);
        tasks_find(tasks, pid)->process->space = space;
    } else {
        tasks_rename(tasks, thread, name);
    }
}

static void replay_task(struct replay *replay, uint64_t clock, struct perf_event_header head,
                        struct cursor *in)
{
    struct task_table *tasks = &replay->pipeline->tasks;
    uint32_t pid = cursor_u32(in), parent_pid = cursor_u32(in);
    uint32_t tid = cursor_u32(in), parent_tid = cursor_u32(in);
    clock = clock ?: cursor_u64(in);
    if (head.type == PERF_RECORD_EXIT) {
        tasks_exit(tasks, tid);
    } else if (clock && !(head.misc & FORK_IS_SYNTHESIZED) && tid != parent_tid) {
        thread_of(replay, parent_pid, parent_tid, nullptr);
        tasks_fork(tasks, replay->elapsed, pid, tid, parent_pid, parent_tid);
    }
}

/* The thread is in the fields that every record ends with. */
static void replay_switch(struct replay *replay, const struct perf_event_attr *layout,
                          struct perf_event_header head, struct cursor *in)
{
    cursor_take(in, head.type == PERF_RECORD_SWITCH_CPU_WIDE ? sizeof(uint64_t) : 0);
    uint32_t pid = cursor_u32(in), tid = cursor_u32(in);
    if (!pid || !(layout->sample_type & PERF_SAMPLE_TID))
        return;
    replay->pipeline->follows_waits = true;
    pipeline_switch(replay->pipeline, replay->elapsed, tid, perf_switch_kind(head.misc));
}

void replay_record(void *context, uint32_t event, uint64_t clock, struct bytes record)
{
    struct replay *replay = context;
    struct perf_event_header head = perf_record_head(record);
    struct cursor in = cursor_at(record, sizeof head);
    struct pipeline *pipeline = replay->pipeline;
    /* Recorders make up times for the records that they write themselves. */
    if (!pipeline->origin &&
        (head.type == PERF_RECORD_SAMPLE ||
         (head.type == PERF_RECORD_COMM && head.misc & PERF_RECORD_MISC_COMM_EXEC)))
        pipeline->origin = clock;
    replay->elapsed =
        clock && pipeline->origin ? subtract_or_zero(clock, pipeline->origin) : replay->elapsed;
    pipeline->progress.time = MAX(pipeline->progress.time, replay->elapsed);
    pipeline_advance(pipeline, replay->elapsed);
    switch (head.type) {
    case PERF_RECORD_SAMPLE:
        replay_sample(replay, event, record);
        break;
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        replay_mapping(replay, head, &in);
        break;
    case PERF_RECORD_COMM:
        replay_name(replay, &replay->header->events.items[event].attributes, clock, head.misc, &in);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        replay_task(replay, clock, head, &in);
        break;
    case PERF_RECORD_LOST:
        cursor_u64(&in);
        replay->lost_in_rings += cursor_u64(&in);
        break;
    case PERF_RECORD_LOST_SAMPLES:
        replay->lost_by_events += head.misc & LOST_ON_PURPOSE ? 0 : cursor_u64(&in);
        break;
    case PERF_RECORD_THROTTLE:
        pipeline->progress.throttles++;
        break;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        replay_switch(replay, &replay->header->events.items[event].attributes, head, &in);
        break;
    default:
        break;
    }
}

void replay_finish(struct replay *replay)
{
    bool repeats_losses = false; /* newer recorders end with each event's share of the rings' */
    for (uint32_t i = 0; i < replay->header->events.count; i++) {
        const struct perf_event_attr *attributes = &replay->header->events.items[i].attributes;
        const struct replayed_event *event = event_at(replay, i);
        repeats_losses |= attributes->read_format & READ_FORMAT_LOST;
        if (attributes->type == PERF_TYPE_SOFTWARE && attributes->config == PERF_COUNT_SW_DUMMY)
            continue;
        struct event_count_row row = {
            .event = name_of(replay, i),
            .flags = (is_clock_event(attributes) ? EVENT_IS_CLOCK : 0) |
                     (event->has_stacks ? EVENT_HAS_STACKS : 0) |
                     (event->is_read_along && !event->has_own_samples ? EVENT_IS_READ_ALONG : 0)};
        recorder_add_row(&replay->pipeline->recorder, SERIES_EVENT_COUNTS, &row);
        if (is_clock_event(attributes) && !replay->pipeline->progress.cpu_time)
            replay->pipeline->progress.cpu_time = event->weight;
    }
    replay->pipeline->progress.lost_samples =
        repeats_losses ? MAX(replay->lost_in_rings, replay->lost_by_events)
                       : replay->lost_in_rings + replay->lost_by_events;
}

void replay_deinit(struct replay *replay)
{
    recorded_kernel_deinit(&replay->kernel);
    vector_deinit(&replay->events);
    map_deinit(&replay->reading_by_counter);
    vector_deinit(&replay->last_readings);
}
