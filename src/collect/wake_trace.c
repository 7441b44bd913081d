#include "collect/wake_trace.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "collect/perf_arch.h"
#include "collect/perf_events.h"
#include "collect/perf_sample.h"

#define RING_SIZE MIB
#define STACK_COPY_SIZE (12 * KIB)
#define TIME_PER_SAMPLE (500 * MICROSECOND)
#define LARGEST_DEBT SECOND
#define IN_INTERRUPT 0x18 /* in a record's flags: it is not the running thread's doing */
/* A sample's raw record follows its header, thread, time and size. */
#define RAW_OFFSET 28

/* A mount that is attached nowhere, since tracefs often is not. */
static int open_tracefs(void)
{
    AUTO_CLOSE int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
    if (context >= 0 &&
        syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, nullptr, nullptr, 0) == 0)
        return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
    return open("/sys/kernel/tracing", O_PATH | O_CLOEXEC);
}

static char *read_format(int tracefs, const char *name)
{
    return file_read_text("/proc/self/fd/%d/events/sched/%s/format", tracefs, name);
}

/* 0 if it is not there. */
static uint64_t number_after(const char *format, const char *label)
{
    const char *place = format ? strstr(format, label) : nullptr;
    return place ? strtoull(place + strlen(label), nullptr, 10) : 0;
}

/* The kind of ring tells the two tracepoints apart. */
static bool open_rings(struct wake_trace *trace, uint64_t id, enum ring_kind kind)
{
    trace->layout.config = id;
    for (int cpu = 0, count = (int)sysconf(_SC_NPROCESSORS_CONF); cpu < count; cpu++) {
        int descriptor = perf_event_open(&trace->layout, 0, cpu, -1);
        if (descriptor < 0)
            continue;
        vector_push(&trace->rings, {.kind = kind, .cpu = cpu, .descriptor = descriptor});
        if (!perf_ring_map(&vector_last(&trace->rings), RING_SIZE))
            return false;
    }
    return true;
}

void wake_trace_init(struct wake_trace *trace)
{
    AUTO_CLOSE int tracefs = open_tracefs();
    AUTO_FREE char *leaving = read_format(tracefs, "sched_switch");
    AUTO_FREE char *waking = read_format(tracefs, "sched_waking");
    *trace = (struct wake_trace){
        .layout = {.type = PERF_TYPE_TRACEPOINT,
                   .sample_period = 1,
                   .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW |
                                  PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
                   .sample_regs_user = PERF_REGISTER_MASK,
                   .sample_stack_user = STACK_COPY_SIZE,
                   .sample_id_all = true,
                   .disabled = true,
                   .inherit = true,
                   .enable_on_exec = true,
                   .use_clockid = true,
                   .clockid = CLOCK_MONOTONIC,
                   .watermark = true,
                   .wakeup_watermark = RING_SIZE / 2},
        .flags_offset = number_after(waking, " common_flags;\toffset:"),
        .woken_offset = number_after(waking, " pid;\toffset:"),
    };
    if (!leaving || !trace->woken_offset ||
        !open_rings(trace, number_after(leaving, "ID: "), RING_SWITCHES) ||
        !open_rings(trace, number_after(waking, "ID: "), RING_SAMPLES))
        wake_trace_deinit(trace);
}

void wake_trace_deinit(struct wake_trace *trace)
{
    vector_for (ring, &trace->rings)
        perf_ring_close(ring);
    vector_deinit(&trace->rings);
}

/* null if it is not one of the program's threads waking another. */
static struct thread *woken_by(const struct wake_trace *trace, struct bytes record)
{
    struct cursor flags = cursor_at(record, RAW_OFFSET + trace->flags_offset);
    struct cursor woken = cursor_at(record, RAW_OFFSET + trace->woken_offset);
    return cursor_u8(&flags) & IN_INTERRUPT
               ? nullptr
               : tasks_find(&trace->pipeline->tasks, cursor_u32(&woken));
}

static void take_sample(void *context, enum ring_kind kind, uint64_t clock, struct bytes record)
{
    struct wake_trace *trace = context;
    struct pipeline *pipeline = trace->pipeline;
    struct perf_sample sample;
    if (((const struct perf_event_header *)record.data)->type != PERF_RECORD_SAMPLE ||
        !perf_sample_read(&trace->layout, record, &sample))
        return;
    trace->affordable_from = MAX(trace->affordable_from, clock) + TIME_PER_SAMPLE;
    uint64_t time = subtract_or_zero(clock, pipeline->origin);
    struct thread *thread = tasks_find(&pipeline->tasks, sample.tid);
    struct thread *waiter = kind == RING_SWITCHES ? thread : woken_by(trace, record);
    if (!thread || !waiter || time < thread->process->start_time || pipeline->waits.is_paused)
        return;
    struct capture capture = perf_sample_capture(&trace->layout, &sample);
    struct traced_step step = {time, kind == RING_SWITCHES ? 0 : thread->tid, .stack.era = 0};
    if (capture.stack.bytes.size)
        stack_tree_save(&pipeline->stacks, pipeline_unwind(pipeline, thread, &capture),
                        &step.stack);
    vector_push(&waiter->waits.traced, step);
}

void wake_trace_deliver(struct wake_trace *trace, struct pipeline *pipeline)
{
    if (!trace->rings.count)
        return;
    trace->pipeline = pipeline;
    struct ring_position positions[trace->rings.count];
    perf_rings_read(trace->rings.items, trace->rings.count, positions, take_sample, trace, nullptr);
    perf_rings_release(trace->rings.items, trace->rings.count, positions);
    bool is_off = trace->affordable_from >
                  clock_now() + (trace->is_off ? LARGEST_DEBT * 9 / 10 : LARGEST_DEBT);
    if (is_off != trace->is_off)
        vector_for (ring, &trace->rings)
            ioctl(ring->descriptor, is_off ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
    trace->is_off = is_off;
}
