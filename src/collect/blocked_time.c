#include "collect/blocked_time.h"

#include <sys/syscall.h>

#include "base/file.h"
#include "base/sort.h"
#include "collect/live_stack.h"

#define MOST_GLIMPSES_AT_ONCE 16
/* The tracepoint of a switch comes this soon before its record, and a waking may too. */
#define LONGEST_SWITCH (100 * MICROSECOND)
#define SYSTEM_CALL_FIELDS 9 /* its number, six arguments, the stack pointer and the PC */
/* An unwinder takes a frame pointer of 0 for the outermost frame's. */
#define UNKNOWN_REGISTER 1

void blocked_time_switch(struct blocked_time *blocked, struct thread *thread, uint64_t time,
                         enum switch_kind kind)
{
    struct thread_waits *waits = &thread->waits;
    if (waits->last_switch == SWITCH_UNKNOWN && thread->creator_tid) {
        waits->last_switch = SWITCH_PREEMPTED;
        waits->switch_time = thread->start_time;
        waits->losses_at_switch = *blocked->losses;
    }
    struct glimpse *glimpse = TAKE(waits->glimpse);
    uint64_t begin = MAX(waits->switch_time, blocked->log->counts_from);
    /* Where records are missing, the time between is unknown. */
    bool counts = kind == SWITCH_IN && time > begin && !blocked->log->is_paused &&
                  waits->losses_at_switch == *blocked->losses;
    if (counts && waits->last_switch == SWITCH_PREEMPTED)
        waits->preempted_time += time - begin;
    if (counts && waits->last_switch == SWITCH_TO_WAIT)
        vector_push(
            &waits->blocked,
            {begin, time, .glimpse = glimpse && glimpse->time < time ? TAKE(glimpse) : nullptr});
    glimpse_destroy(glimpse);
    waits->is_unsettled = true;
    waits->last_switch = kind;
    waits->switch_time = time;
    waits->losses_at_switch = *blocked->losses;
}

void blocked_time_explain(struct thread_waits *waits, uint64_t begin)
{
    while (waits->blocked.count && vector_last(&waits->blocked).end > begin)
        glimpse_destroy(waits->blocked.items[--waits->blocked.count].glimpse);
}

static enum wait_kind kind_of_call(uint64_t number)
{
    switch (number) {
    case SYS_futex:
        return WAIT_FUTEX;
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_rt_sigtimedwait:
        return WAIT_SLEEP;
    case SYS_wait4:
    case SYS_waitid:
        return WAIT_JOIN;
    case SYS_read:
    case SYS_write:
    case SYS_readv:
    case SYS_writev:
    case SYS_pread64:
    case SYS_pwrite64:
    case SYS_openat:
    case SYS_fsync:
    case SYS_fdatasync:
    case SYS_accept4:
    case SYS_connect:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_epoll_pwait:
#ifdef SYS_poll
    case SYS_poll:
    case SYS_epoll_wait:
#endif
        return WAIT_IO;
    default:
        return WAIT_OTHER;
    }
}

/* Outside a system call, the line has just -1 and the last two. */
static void take_glimpse(struct blocked_time *blocked, struct thread *thread)
{
    struct glimpse *glimpse = thread->waits.glimpse = allocate(1, sizeof *glimpse);
    AUTO_FREE char *line =
        file_read_text("/proc/%u/task/%u/syscall", thread->process->pid, thread->tid);
    uint64_t fields[SYSTEM_CALL_FIELDS];
    size_t count = 0;
    for (char *at = line, *end; at && count < COUNT_OF(fields); at = end, count++) {
        fields[count] = strtoull(at, &end, 0);
        if (end == at)
            break;
    }
    glimpse->kind = count == SYSTEM_CALL_FIELDS ? kind_of_call(fields[0]) : WAIT_OTHER;
    glimpse->object = glimpse->kind == WAIT_FUTEX ? fields[1] : 0;
    if (count >= 3) {
        uint64_t registers[REGISTER_COUNT];
        for (size_t i = 0; i < REGISTER_COUNT; i++)
            registers[i] = UNKNOWN_REGISTER;
        registers[REGISTER_SP] = fields[count - 2];
        registers[REGISTER_PC] = fields[count - 1];
        struct live_stack live = {.tid = thread->tid, .window = &blocked->window};
        live_stack_begin(&live, registers);
        live_stack_read(&live);
        struct stack_tree *tree = blocked->log->tree;
        stack_tree_save(tree, stack_tree_unwind(tree, thread->process, &live.capture),
                        &glimpse->stack);
    }
    glimpse->time = count >= 3 ? clock_now() - blocked->log->origin : UINT64_MAX;
}

void blocked_time_glimpse(struct blocked_time *blocked)
{
    const struct task_table *tasks = blocked->log->tasks;
    size_t left = blocked->log->is_paused ? 0 : MOST_GLIMPSES_AT_ONCE;
    for (size_t i = 0; i < tasks->threads.count && left; i++) {
        struct thread *thread =
            tasks->threads.items[blocked->next_to_glimpse++ % tasks->threads.count];
        const struct thread_waits *waits = &thread->waits;
        if (waits->last_switch == SWITCH_TO_WAIT && !thread->has_ended && !waits->glimpse &&
            !waits->open.told.begin) {
            take_glimpse(blocked, thread);
            left--;
        }
    }
}

void blocked_time_ask_scheduler(const struct blocked_time *blocked, struct thread *thread)
{
    AUTO_FREE char *text =
        blocked->has_switches || thread->has_ended
            ? nullptr
            : file_read_text("/proc/%u/task/%u/schedstat", thread->process->pid, thread->tid);
    const char *second = text ? strchr(text, ' ') : nullptr;
    if (!second)
        return;
    thread->waits.preempted_time = strtoull(second, nullptr, 10);
    thread->waits.is_unsettled = true;
    if (blocked->log->is_paused)
        thread->waits.recorded_preempted_time = thread->waits.preempted_time;
}

static void record_span(struct wait_log *log, struct thread *thread,
                        const struct blocked_span *span, uint64_t duration, uint64_t count)
{
    const struct glimpse *glimpse = span->glimpse;
    struct wire_wait told = {log->origin + span->begin, glimpse ? glimpse->object : 0,
                             glimpse ? glimpse->kind : WAIT_OTHER, .outcome = WAIT_ENDED};
    struct wait_row row =
        wait_log_describe(log, thread, &told, 0,
                          span->leaving ? stack_tree_restore(log->tree, &span->leaving->stack)
                          : glimpse     ? stack_tree_restore(log->tree, &glimpse->stack)
                                        : NONE);
    struct thread *waker = span->waking ? tasks_find(log->tasks, span->waking->waker_tid) : nullptr;
    if (waker) {
        row.waker = tasks_record_id(log->tasks, waker);
        row.waker_node = stack_tree_restore(log->tree, &span->waking->stack);
        row.latency = span->end - MAX(span->waking->time, span->begin);
    }
    row.time = span->begin;
    row.span = span->end - span->begin;
    row.duration = duration;
    row.count = count;
    row_buffer_add(log->rows, SERIES_WAITS, &row);
}

static bool is_short(const struct blocked_span *span)
{
    return span->end - span->begin < LONG_WAIT;
}

/* Tracepoints fall evenly among the spans, and glimpses evenly in time. The first are preferred. */
enum evidence {
    EVIDENCE_TRACED,
    EVIDENCE_GLIMPSED,
    EVIDENCE_NONE,
};

static double weight_of(const struct blocked_span *span, enum evidence evidence, bool is_last)
{
    if (!is_short(span))
        return 0;
    if (evidence == EVIDENCE_TRACED)
        return span->leaving ? (double)(span->end - span->begin) : 0;
    return evidence == EVIDENCE_GLIMPSED ? span->glimpse != nullptr : is_last;
}

/*
 * The agent pools short waits without telling when they were, so of the short spans only the excess
 * is known to be something else. Those with a stack share it.
 */
static void record_spans(struct wait_log *log, struct thread *thread,
                         const struct blocked_span *first, const struct blocked_span *end)
{
    uint64_t time = 0, count = 0;
    const struct blocked_span *last = nullptr;
    enum evidence evidence = EVIDENCE_NONE;
    for (const struct blocked_span *span = first; span < end; span++) {
        if (!is_short(span)) {
            record_span(log, thread, span, span->end - span->begin, 1);
            continue;
        }
        time += span->end - span->begin;
        count++;
        evidence = span->leaving   ? EVIDENCE_TRACED
                   : span->glimpse ? MIN(evidence, EVIDENCE_GLIMPSED)
                                   : evidence;
        last = span;
    }
    struct thread_waits *waits = &thread->waits;
    uint64_t excess = subtract_or_zero(time, waits->pooled_time - waits->counted_pooled_time);
    waits->counted_pooled_time = waits->pooled_time;
    double total = 0, sharers = 0;
    for (const struct blocked_span *span = first; span < end; span++) {
        total += weight_of(span, evidence, span == last);
        sharers += weight_of(span, evidence, span == last) > 0;
    }
    for (const struct blocked_span *span = first; span < end && excess; span++) {
        double weight = weight_of(span, evidence, span == last);
        if (weight)
            record_span(log, thread, span, (uint64_t)((double)excess * weight / total),
                        (uint64_t)((double)count * (double)excess / (double)time / sharers + 0.5));
    }
}

/* Threads' steps come from several CPUs' rings, not always in one round. */
static void match_traced_steps(struct thread_waits *waits, size_t span_count)
{
    vector_sort_by_leading_key(&waits->traced);
    const struct traced_step *step = waits->traced.items, *end = step + waits->traced.count;
    for (struct blocked_span *span = waits->blocked.items; span < waits->blocked.items + span_count;
         span++) {
        for (; step < end && step->time <= span->end; step++) {
            if (step->time + LONGEST_SWITCH >= span->begin && step->waker_tid)
                span->waking = step;
            else if (step->time + LONGEST_SWITCH >= span->begin && step->time <= span->begin)
                span->leaving = step;
        }
    }
}

/* Those of the spans that are left, or of the one that goes on, are kept. */
static void forget_traced_steps(struct thread_waits *waits)
{
    uint64_t needed_from = waits->blocked.count ? waits->blocked.items->begin : waits->switch_time;
    size_t kept = 0;
    vector_for (step, &waits->traced) {
        if (step->time + LONGEST_SWITCH >= needed_from)
            waits->traced.items[kept++] = *step;
        else
            vector_deinit(&step->stack.frames);
    }
    waits->traced.count = kept;
}

static void flush_thread(struct blocked_time *blocked, struct thread *thread, uint64_t time,
                         bool cuts)
{
    struct wait_log *log = blocked->log;
    struct thread_waits *waits = &thread->waits;
    enum switch_kind state = waits->last_switch;
    if (cuts && state > SWITCH_IN && !thread->has_ended) {
        blocked_time_switch(blocked, thread, time, SWITCH_IN);
        waits->last_switch = state;
    }
    if (waits->open.told.begin)
        blocked_time_explain(waits, subtract_or_zero(waits->open.told.begin, log->origin));
    size_t due = cuts ? waits->blocked.count
                      : vector_count_up_to(&waits->blocked, end, blocked->explained_until);
    if (due) {
        if (waits->traced.count)
            match_traced_steps(waits, due);
        record_spans(log, thread, waits->blocked.items, waits->blocked.items + due);
        for (size_t i = 0; i < due; i++)
            glimpse_destroy(waits->blocked.items[i].glimpse);
        waits->blocked.count -= due;
        memmove(waits->blocked.items, waits->blocked.items + due,
                waits->blocked.count * sizeof *waits->blocked.items);
    }
    forget_traced_steps(waits);
    uint64_t preempted = subtract_or_zero(waits->preempted_time, waits->recorded_preempted_time);
    uint64_t from = MAX(blocked->last_flush, thread->start_time);
    if (preempted)
        row_buffer_add(log->rows, SERIES_PREEMPTIONS,
                       &(struct preemption_row){from,
                                                subtract_or_zero(thread->end_time ?: time, from),
                                                tasks_record_id(log->tasks, thread), preempted});
    waits->recorded_preempted_time = waits->preempted_time;
    waits->is_unsettled = waits->blocked.count || waits->open.told.begin;
}

void blocked_time_flush(struct blocked_time *blocked, uint64_t time, bool cuts)
{
    vector_for (thread, &blocked->log->tasks->threads) {
        blocked_time_ask_scheduler(blocked, *thread);
        flush_thread(blocked, *thread, time, cuts);
    }
    blocked->last_flush = time;
}
