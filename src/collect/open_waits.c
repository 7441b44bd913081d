#include "collect/open_waits.h"

#include <signal.h>

#include "collect/live_stack.h"

#define YOUNGEST_EXAMINED_WAIT (3 * MILLISECOND)
/* A record's thread is told of by another way, a little later. */
#define LONGEST_ANONYMITY (5 * SECOND)

#define records_for(record, wire)                                                                  \
    for (struct wire_thread *record = (wire)->waits.threads,                                       \
                            *end_ = record + MIN((wire)->waits.threads_used, WIRE_MOST_THREADS);   \
         record < end_; record++)                                                                  \
        if (record->start_time)

static uint64_t start_of(const struct wait_log *log, const struct wire_thread *record)
{
    return subtract_or_zero(record->start_time, log->origin);
}

/* null if it is not known yet, or has been replaced by an exec. */
static struct thread *thread_of(const struct wait_log *log, const struct wire_thread *record)
{
    struct thread *thread = tasks_find(log->tasks, record->tid);
    bool is_its_own = thread && thread->process->pid == record->pid &&
                      thread->process->start_time <= start_of(log, record) &&
                      (!thread->has_ended || thread->end_time >= start_of(log, record));
    return is_its_own ? thread : nullptr;
}

static void note_open_wait(struct thread *thread, const struct wire_thread *record)
{
    struct open_wait *open = &thread->waits.open;
    uint64_t begin = record->begin;
    thread->waits.pooled_time = record->pooled_time;
    if (begin == open->told.begin)
        return;
    open->told = (struct wire_wait){begin, record->object, record->kind, WAIT_UNFINISHED,
                                    .origin = record->origin};
    open->pc = record->pc;
    open->stack.era = 0;
    thread->waits.is_unsettled = true;
}

void open_waits_look(struct blocked_time *blocked, struct wire *wire)
{
    blocked->explained_until = clock_now() - blocked->log->origin;
    records_for (record, wire) {
        struct thread *thread = thread_of(blocked->log, record);
        if (thread)
            note_open_wait(thread, record);
    }
}

static void take_stack(struct blocked_time *blocked, struct thread *thread,
                       const struct wire_thread *record)
{
    struct stack_tree *tree = blocked->log->tree;
    struct open_wait *open = &thread->waits.open;
    struct live_stack live = {.tid = thread->tid, .window = &blocked->window};
    live_stack_begin(&live, record->registers);
    live.capture.is_agents_own = true;
    bool is_read = record->registers[REGISTER_PC] && !thread->has_ended && live_stack_read(&live);
    enum stack_end end =
        is_read ? stack_tree_unwind(tree, thread->process, &live.capture) : STACK_END_COUNT;
    if (!is_read || record->begin != open->told.begin)
        end = stack_tree_unwind_place(tree, thread->process, open->pc);
    stack_tree_save(tree, end, &open->stack);
}

/* By object, the record that holds it. Waiters that are stuck keep no track of that. */
static struct map find_holders(struct wire *wire)
{
    struct map holders = {};
    records_for (record, wire)
        for (size_t i = 0; i < MIN(record->held_count, WIRE_MOST_HELD); i++)
            *map_slot(&holders, address_key(record->pid, record->held[i].object)) =
                (uint32_t)((size_t)(record - wire->waits.threads) * WIRE_MOST_HELD + i);
    return holders;
}

static void note_holder(struct wire *wire, const struct map *holders, struct thread *thread)
{
    struct wire_wait *told = &thread->waits.open.told;
    uint32_t place = is_lock(told->kind)
                         ? map_get(holders, address_key(thread->process->pid, told->object))
                         : NONE;
    const struct wire_thread *holder =
        place == NONE ? nullptr : &wire->waits.threads[place / WIRE_MOST_HELD];
    if (holder)
        told->last = (struct wire_release){.task = {holder->pid, holder->tid},
                                           .site = holder->held[place % WIRE_MOST_HELD].site};
    if (told->kind != WAIT_JOIN || told->last.task.tid)
        return;
    records_for (record, wire)
        if (record->handle == told->object && record->pid == thread->process->pid &&
            !record->has_ended)
            told->last.task = (struct task_ids){record->pid, record->tid};
}

static void record_open_wait(struct wait_log *log, struct thread *thread, uint64_t time,
                             enum wait_outcome outcome)
{
    struct open_wait *open = &thread->waits.open;
    if (!open->told.begin)
        return;
    struct wire_wait told = open->told;
    told.outcome = outcome;
    told.duration = subtract_or_zero(log->origin + time, told.begin);
    told.count = 1;
    wait_log_add_wait(log, thread, &told, time, stack_tree_restore(log->tree, &open->stack));
}

static void record_pools(struct wait_log *log, struct thread *thread,
                         const struct wire_thread *record, uint64_t time)
{
    for (size_t i = 0; i < WIRE_POOLS; i++) {
        struct wire_pool pool = record->pools[i];
        struct wire_wait told = {log->origin + time, pool.object, (uint32_t)pool.kind,
                                 WAIT_ENDED,         pool.origin, pool.duration,
                                 pool.count,         .last = {}};
        if (pool.duration || pool.count)
            wait_log_add_wait(log, thread, &told, time,
                              stack_tree_place(log->tree, thread->process, pool.pc));
    }
}

static void close_record(struct wait_log *log, struct thread *thread,
                         const struct wire_thread *record, uint64_t time)
{
    record_open_wait(log, thread, time, WAIT_UNFINISHED);
    record_pools(log, thread, record, time);
    thread->waits.open.told.begin = 0;
}

static void free_record(struct wire *wire, struct wire_thread *record)
{
    memset(&record->pid, 0, sizeof *record - offsetof(struct wire_thread, pid));
    record->tid = 0;
    wire->waits.next_thread =
        MIN(wire->waits.next_thread, (uint32_t)(record - wire->waits.threads));
}

void open_waits_examine(struct blocked_time *blocked, struct wire *wire, bool is_thorough)
{
    struct wait_log *log = blocked->log;
    uint64_t now = clock_now();
    CLEANUP(map_deinit) struct map holders = find_holders(wire);
    records_for (record, wire) {
        struct thread *thread = thread_of(log, record);
        if (!thread)
            continue;
        if (is_thorough || thread->has_ended)
            note_open_wait(thread, record);
        const struct open_wait *open = &thread->waits.open;
        if (!open->told.begin ||
            !(is_thorough || thread->has_ended || open->told.begin + YOUNGEST_EXAMINED_WAIT < now))
            continue;
        if (open->stack.era != log->tree->era)
            take_stack(blocked, thread, record);
        note_holder(wire, &holders, thread);
    }
    records_for (record, wire) {
        struct thread *thread = thread_of(log, record);
        /* A thread that is told to have ended may yet be running its last instructions. */
        bool is_gone = thread ? thread->has_ended : record->start_time + LONGEST_ANONYMITY < now;
        if (thread && is_gone && !thread->waits.is_closed) {
            close_record(log, thread, record, thread->end_time);
            thread->waits.is_closed = true;
        }
        if (is_gone &&
            (record->has_ended || tgkill((pid_t)record->pid, (pid_t)record->tid, 0) != 0))
            free_record(wire, record);
    }
}

void open_waits_cut(struct blocked_time *blocked, struct wire *wire, uint64_t time, bool is_last)
{
    open_waits_examine(blocked, wire, true);
    blocked_time_flush(blocked, time, true);
    records_for (record, wire) {
        struct thread *thread = thread_of(blocked->log, record);
        if (thread && !thread->waits.is_closed && is_last)
            close_record(blocked->log, thread, record, time);
        else if (thread && !thread->waits.is_closed)
            record_open_wait(blocked->log, thread, time, WAIT_TIMED_OUT);
    }
}
