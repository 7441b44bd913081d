#include "collect/perf_records.h"

#include "collect/perf_x86_64.h"

#define BUILD_ID_SPACE 20
#define WORD sizeof(uint64_t)

static void read_kernel_frames(struct cursor *in, struct capture *capture)
{
    uint64_t count = cursor_u64(in);
    struct bytes chain = cursor_take(in, count * sizeof(uint64_t));
    /* The first entry is the marker of the kernel's part. */
    if (chain.size > sizeof(uint64_t)) {
        capture->kernel_frames = (const uint64_t *)chain.data + 1;
        capture->kernel_frame_count = count - 1;
    }
}

static void read_user_state(struct cursor *in, struct capture *capture)
{
    uint64_t abi = cursor_u64(in);
    capture->has_registers = abi != PERF_SAMPLE_REGS_ABI_NONE;
    capture->is_native = abi == PERF_SAMPLE_REGS_ABI_64;
    for (size_t i = 0; capture->has_registers && i < REGISTER_COUNT; i++)
        capture->registers.values[perf_register_order[i]] = cursor_u64(in);

    struct bytes space = cursor_take(in, cursor_u64(in));
    uint64_t filled = space.size ? cursor_u64(in) : 0;
    capture->stack.runtime_address = capture->registers.values[REGISTER_SP];
    capture->stack.bytes = (struct bytes){space.data, MIN(filled, space.size)};
    capture->stack_is_full = filled && filled >= space.size;
}

static struct capture read_capture(const struct perf_events *events, struct cursor *in)
{
    struct capture capture = {0};
    if (events->kernel_sampled)
        read_kernel_frames(in, &capture);
    read_user_state(in, &capture);
    return capture;
}

static void decode_sample(const struct perf_decoder *decoder, uint64_t time, struct cursor *in)
{
    uint32_t pid = cursor_u32(in), tid = cursor_u32(in);
    cursor_u64(in);
    struct capture capture = read_capture(decoder->events, in);
    pipeline_sample(decoder->pipeline, time, pid, tid, &capture);
}

size_t perf_record_compact(const struct perf_events *events, struct bytes record, uint8_t *out,
                           size_t room)
{
    struct capture capture = {0};
    if (((const struct perf_event_header *)record.data)->type == PERF_RECORD_SAMPLE) {
        struct cursor in = cursor_at(record, sizeof(struct perf_event_header) + 2 * WORD);
        capture = read_capture(events, &in);
    }
    struct bytes stack = capture.stack.bytes;
    bool is_copied_whole = !stack.data || capture.stack_is_full;
    /* The space keeps a spare byte, so that the copy still does not look full. */
    uint64_t filled = stack.size, space = (filled + WORD) & ~(WORD - 1);
    size_t start = is_copied_whole ? record.size : (size_t)(stack.data - record.data);
    size_t size = is_copied_whole ? record.size : start + space + WORD;
    if (size > room)
        return 0;
    memcpy(out, record.data, is_copied_whole ? size : start + filled);
    if (!is_copied_whole) {
        memcpy(out + start - WORD, &space, WORD);
        memcpy(out + start + space, &filled, WORD);
    }
    return size;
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

static void decode_name(struct task_table *tasks, uint64_t time, uint16_t flags, struct cursor *in)
{
    uint32_t pid = cursor_u32(in), tid = cursor_u32(in);
    const char *name = cursor_string(in);
    if (flags & PERF_RECORD_MISC_COMM_EXEC)
        tasks_exec(tasks, time, pid, name);
    else
        tasks_rename(tasks, tasks_get(tasks, time, pid, tid), name);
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

void perf_decode_record(void *context, enum ring_kind kind, uint64_t clock, struct bytes record)
{
    struct perf_decoder *decoder = context;
    struct pipeline *pipeline = decoder->pipeline;
    const struct perf_event_header *header = (const struct perf_event_header *)record.data;
    struct cursor in = cursor_at(record, sizeof *header), start = in;
    /* Process 0 is the idle task, or anything outside this PID namespace. Resuming also switches on
       the collector's own events, which the program's are copies of. */
    uint32_t pid = cursor_u32(&start);
    bool is_own = pid == decoder->own_pid && !decoder->events->request->is_system_wide;
    bool is_unwanted = !pid || is_own || (decoder->only_pid && pid != decoder->only_pid);
    if (is_unwanted && header->type != PERF_RECORD_LOST && header->type != PERF_RECORD_THROTTLE)
        return;
    uint64_t time = subtract_or_zero(clock, pipeline->origin);
    pipeline_advance(pipeline, time);
    switch (header->type) {
    case PERF_RECORD_SAMPLE:
        decode_sample(decoder, time, &in);
        break;
    case PERF_RECORD_MMAP2:
        decode_mapping(pipeline, time, *header, &in);
        break;
    case PERF_RECORD_COMM:
        decode_name(&pipeline->tasks, time, header->misc, &in);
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
