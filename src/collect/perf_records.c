#include "collect/perf_records.h"

#define BUILD_ID_SPACE 20
#define WORD sizeof(uint64_t)

static void decode_sample(const struct perf_decoder *decoder, uint64_t time, struct bytes record)
{
    struct perf_sample sample;
    perf_sample_read(&decoder->events->timer, record, &sample);
    struct capture capture = perf_sample_capture(&decoder->events->timer, &sample);
    pipeline_sample(decoder->pipeline, time, sample.pid, sample.tid, &capture);
}

size_t perf_record_compact(const struct perf_events *events, enum ring_kind kind,
                           struct bytes record, uint8_t *out, size_t room)
{
    const struct planned_event *event;
    struct perf_sample sample;
    bool is_sample =
        kind == RING_EVENTS
            ? counters_read_sample(&events->counters, record, &event, &sample)
            : ((const struct perf_event_header *)record.data)->type == PERF_RECORD_SAMPLE &&
                  perf_sample_read(&events->timer, record, &sample);
    return perf_sample_compact(is_sample ? &sample : &(struct perf_sample){}, record, out, room);
}

struct mapping_event perf_read_mapping(struct perf_event_header header, struct cursor *in,
                                       uint32_t *tid)
{
    struct mapping_event event = {.pid = cursor_u32(in)};
    *tid = cursor_u32(in);
    event.runtime_start = cursor_u64(in);
    event.size = cursor_u64(in);
    event.file_offset = cursor_u64(in);
    if (header.type == PERF_RECORD_MMAP2 && header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        size_t size = cursor_u32(in) & 0xff;
        event.build_id = cursor_take(in, BUILD_ID_SPACE);
        event.build_id.size = MIN(event.build_id.size, size);
    } else if (header.type == PERF_RECORD_MMAP2) {
        cursor_u64(in); /* the device, which overlay file systems report differently to stat */
        event.inode = cursor_u64(in);
        event.generation = cursor_u64(in);
    }
    cursor_take(in, header.type == PERF_RECORD_MMAP2 ? WORD : 0); /* protection and flags */
    event.path = cursor_string(in);
    return event;
}

static void decode_mapping(struct pipeline *pipeline, uint64_t time,
                           struct perf_event_header header, struct cursor *in)
{
    uint32_t tid;
    struct mapping_event event = perf_read_mapping(header, in, &tid);
    pipeline_map(pipeline, time, tid, event);
}

static void decode_name(struct pipeline *pipeline, uint64_t time, uint16_t flags, struct cursor *in)
{
    uint32_t pid = cursor_u32(in), tid = cursor_u32(in);
    const char *name = cursor_string(in);
    struct task_table *tasks = &pipeline->tasks;
    if (flags & PERF_RECORD_MISC_COMM_EXEC) {
        data_objects_forget_heap(&pipeline->objects, pid);
        tasks_exec(tasks, time, pid, name);
    } else {
        tasks_rename(tasks, tasks_get(tasks, time, pid, tid), name);
    }
}

static void decode_task(struct perf_decoder *decoder, uint64_t time, uint32_t type,
                        struct cursor *in)
{
    struct task_table *tasks = &decoder->pipeline->tasks;
    uint32_t pid = cursor_u32(in), parent_pid = cursor_u32(in);
    uint32_t tid = cursor_u32(in), parent_tid = cursor_u32(in);
    if (type == PERF_RECORD_FORK)
        tasks_fork(tasks, time, pid, tid, parent_pid, parent_tid);
    else
        tasks_exit(tasks, tid);
    const struct thread *thread = tasks_find(tasks, tid);
    if (thread && !thread->process->live_threads)
        data_objects_forget_heap(&decoder->pipeline->objects, pid);
    if (decoder->events->request->is_system_wide)
        return;
    if (type == PERF_RECORD_FORK)
        perf_spawners_note_fork(&decoder->spawners, parent_tid);
    else
        perf_spawners_note_exit(&decoder->spawners, tid);
}

static void decode_clock(struct pipeline *pipeline, uint64_t time, struct cursor *in)
{
    cursor_u32(in);
    uint32_t tid = cursor_u32(in);
    thread_clocks_add_final(&pipeline->clocks, time, tid, cursor_u64(in));
}

static void decode_loss(struct pipeline *pipeline, enum ring_kind kind, struct cursor *in)
{
    cursor_u64(in);
    uint64_t count = cursor_u64(in);
    if (kind == RING_SAMPLES)
        pipeline->progress.lost_samples += count;
    else if (kind == RING_TASKS)
        pipeline_lose_mappings(pipeline, count);
    else if (kind == RING_SWITCHES)
        pipeline->progress.lost_wait_events += count;
}

enum switch_kind perf_switch_kind(uint16_t flags)
{
    if (!(flags & PERF_RECORD_MISC_SWITCH_OUT))
        return SWITCH_IN;
    return flags & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? SWITCH_PREEMPTED : SWITCH_TO_WAIT;
}

/*
 * Process 0 is the idle task, or anything outside this PID namespace. Resuming also switches on
 * the collector's own events, which the program's are copies of.
 */
static bool is_wanted(const struct perf_decoder *decoder, uint32_t pid)
{
    bool is_own = pid == decoder->own_pid && !decoder->events->request->is_system_wide;
    return pid && !is_own && (!decoder->only_pid || pid == decoder->only_pid);
}

/* The counters tell of their own losses and throttling, as what their samples lack. */
static void decode_event(const struct perf_decoder *decoder, uint64_t time, uint16_t flags,
                         struct bytes record)
{
    const struct planned_event *event;
    struct perf_sample sample;
    if (!counters_read_sample(&decoder->events->counters, record, &event, &sample) ||
        !is_wanted(decoder, sample.pid))
        return;
    pipeline_advance(decoder->pipeline, time);
    counters_deliver(decoder->pipeline, time, flags & PERF_RECORD_MISC_CPUMODE_MASK, event,
                     &sample);
}

void perf_decode_record(void *context, enum ring_kind kind, uint64_t clock, struct bytes record)
{
    struct perf_decoder *decoder = context;
    struct pipeline *pipeline = decoder->pipeline;
    const struct perf_event_header *header = (const struct perf_event_header *)record.data;
    struct cursor in = cursor_at(record, sizeof *header), start = in;
    uint64_t time = subtract_or_zero(clock, pipeline->origin);
    if (kind == RING_EVENTS) {
        decode_event(decoder, time, header->misc, record);
        return;
    }
    bool is_untimed = decoder->events->counters.run && kind != RING_TASKS;
    if (is_untimed || (!is_wanted(decoder, cursor_u32(&start)) &&
                       header->type != PERF_RECORD_LOST && header->type != PERF_RECORD_THROTTLE))
        return;
    pipeline_advance(pipeline, time);
    switch (header->type) {
    case PERF_RECORD_SAMPLE:
        decode_sample(decoder, time, record);
        break;
    case PERF_RECORD_MMAP2:
        decode_mapping(pipeline, time, *header, &in);
        break;
    case PERF_RECORD_COMM:
        decode_name(pipeline, time, header->misc, &in);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        decode_task(decoder, time, header->type, &in);
        break;
    case PERF_RECORD_READ:
        decode_clock(pipeline, time, &in);
        break;
    case PERF_RECORD_SWITCH:
        pipeline_switch(pipeline, time, cursor_u32(&start), perf_switch_kind(header->misc));
        break;
    case PERF_RECORD_LOST:
        decode_loss(pipeline, kind, &in);
        break;
    case PERF_RECORD_THROTTLE:
        pipeline->progress.throttles++;
        break;
    default:
        break;
    }
}
