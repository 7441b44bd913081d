#include "collect/deep_stacks.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include "agent/wire.h"
#include "base/text.h"
#include "binary/go_functions.h"
#include "collect/perf_events.h"

#define FIRST_PERIOD (20 * MICROSECOND)
#define LONGEST_PERIOD (40 * MILLISECOND)
#define PERIOD_PER_COST 40
/* The event stops by itself after so many signals, so they cannot pile up in a thread. */
#define SIGNALS_PER_GRANT 128
#define SHALLOW_SAMPLES_TO_DISARM 3000
#define MOST_DEEP_PROGRAMS 256

static bool is_deep(const struct deep_stacks *deep, enum stack_end end)
{
    return end == STACK_CUT_AT_SIZE || end == STACK_CUT_AT_GAP || end == STACK_SWITCHED ||
           deep->tree->depth > deep->copy_size / 2;
}

/* Without a handler the signal would end the program. Go's stacks are none of the agent's. */
static bool can_answer(const struct thread *thread)
{
    bool has_agent = false;
    vector_for (mapping, &thread->process->space) {
        has_agent |= code_role_of(mapping->module) == CODE_AGENT;
        if (mapping->module->file && is_go_program(mapping->module->file))
            return false;
    }
    AUTO_FREE char *caught =
        has_agent ? file_read_field("SigCgt", "/proc/%u/status", thread->tid) : nullptr;
    return caught && strtoull(caught, nullptr, 16) >> (SAMPLE_SIGNAL - 1) & 1;
}

/* It is opened before the handler is checked, and an exec removes it: there is no moment at which
   it could signal a program without the agent. */
static int arm(const struct thread *thread)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = FIRST_PERIOD,
        .disabled = true,
        .exclude_kernel = true,
        .exclude_hv = true,
        .remove_on_exec = true,
    };
    int event = perf_event_open(&attributes, (pid_t)thread->tid, -1, -1);
    if (event >= 0 && can_answer(thread) &&
        fcntl(event, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, (pid_t)thread->tid}) == 0 &&
        fcntl(event, F_SETSIG, SAMPLE_SIGNAL) == 0 && fcntl(event, F_SETFL, O_ASYNC) == 0 &&
        ioctl(event, PERF_EVENT_IOC_REFRESH, 1) == 0)
        return event;
    close_at(&event);
    return -1;
}

static void pay(struct deep_stacks *deep, struct deep_thread *own, struct thread *thread)
{
    uint32_t node =
        own->owed_ticks && thread ? stack_tree_restore(deep->tree, &own->last_stack) : NONE;
    if (node == NONE) {
        *deep->lost_samples += own->owed_ticks;
    } else {
        recorder_add_sample(deep->tree->recorder, own->last_owed_time,
                            tasks_sample_id(deep->tasks, thread), node);
        recorder_weigh_sample(deep->tree->recorder, own->owed_ticks);
    }
    own->owed_ticks = 0;
}

static void release(struct deep_stacks *deep, struct deep_thread *own)
{
    close_at(&own->event);
    vector_deinit(&own->last_stack.frames);
    map_remove(&deep->by_tid, own->tid);
    *own = deep->threads.items[--deep->threads.count];
    if (own < deep->threads.items + deep->threads.count)
        *map_slot(&deep->by_tid, own->tid) = (uint32_t)(own - deep->threads.items);
}

static struct deep_thread *find(struct deep_stacks *deep, struct thread *thread)
{
    uint32_t index = map_get(&deep->by_tid, thread->tid);
    struct deep_thread *own = index == NONE ? nullptr : &deep->threads.items[index];
    if (!own || own->process_start_time == thread->process->start_time)
        return own;
    pay(deep, own, thread);
    release(deep, own);
    return nullptr;
}

bool deep_stacks_defer(struct deep_stacks *deep, struct thread *thread, uint64_t time)
{
    struct deep_thread *own = find(deep, thread);
    if (!own || !own->answers || time < own->answers_from)
        return false;
    /* It may have blocked the signal by a bare system call. */
    if (own->owed_ticks > 16 + 8 * own->period / deep->interval) {
        pay(deep, own, nullptr);
        return own->answers = false;
    }
    own->owed_ticks++;
    own->last_owed_time = time;
    return true;
}

void deep_stacks_review(struct deep_stacks *deep, struct thread *thread, enum stack_end end)
{
    const struct process *process = thread->process;
    if (!deep->tree)
        return;
    bool is_deep_now = is_deep(deep, end);
    if (!is_deep_now && (thread->was_armed || !deep->deep_programs.values.count ||
                         !intern_has(&deep->deep_programs, process->name)))
        return;
    struct deep_thread *own = find(deep, thread);
    /* The first try may have come before the agent's start. */
    if (own && (own->event >= 0 || ++own->shallow_run > 16))
        return;
    if (!own) {
        *map_slot(&deep->by_tid, thread->tid) = vector_push(
            &deep->threads, {.tid = thread->tid, .process_start_time = process->start_time});
        own = &vector_last(&deep->threads);
    }
    own->event = arm(thread);
    thread->was_armed = own->event >= 0;
    if (thread->was_armed && deep->deep_programs.values.count < MOST_DEEP_PROGRAMS)
        intern_string(&deep->deep_programs, process->name);
}

/* A little under the interval, so that the two timers do not keep step. */
static void adjust_period(const struct deep_stacks *deep, struct deep_thread *own, uint64_t cost)
{
    own->cost =
        own->cost ? (7 * own->cost + MIN(cost, 4 * own->cost)) / 8 : MIN(cost, 50 * MICROSECOND);
    uint64_t period =
        MAX(MIN(PERIOD_PER_COST * own->cost, LONGEST_PERIOD), deep->interval * 15 / 16);
    if (period > own->period * 5 / 4 || period < own->period * 3 / 4) {
        own->period = period;
        ioctl(own->event, PERF_EVENT_IOC_PERIOD, &period);
    }
    own->signals_left -= own->signals_left > 0;
    if (own->signals_left < SIGNALS_PER_GRANT &&
        ioctl(own->event, PERF_EVENT_IOC_REFRESH, SIGNALS_PER_GRANT) == 0)
        own->signals_left += SIGNALS_PER_GRANT;
}

void deep_stacks_answer(struct deep_stacks *deep, struct thread *thread, enum stack_end end,
                        uint64_t cost, uint64_t now)
{
    struct deep_thread *own = find(deep, thread);
    if (!own || own->event < 0)
        return;
    own->answers = true;
    own->answers_from = own->signals_left ? own->answers_from : now;
    own->shallow_run = is_deep(deep, end) || deep->tree->has_switched ? 0 : own->shallow_run + 1;
    stack_tree_save(deep->tree, end, &own->last_stack);
    pay(deep, own, thread);
    if (own->shallow_run > SHALLOW_SAMPLES_TO_DISARM)
        release(deep, own);
    else
        adjust_period(deep, own, cost);
}

void deep_stacks_flush(struct deep_stacks *deep, bool is_last)
{
    for (size_t i = deep->threads.count; i--;) {
        struct deep_thread *own = &deep->threads.items[i];
        struct thread *thread = tasks_find(deep->tasks, own->tid);
        if (is_last || !thread || thread->has_ended) {
            pay(deep, own, thread);
            release(deep, own);
        }
    }
}

void deep_stacks_deinit(struct deep_stacks *deep)
{
    while (deep->threads.count)
        release(deep, &vector_last(&deep->threads));
    vector_deinit(&deep->threads);
    map_deinit(&deep->by_tid);
    intern_table_deinit(&deep->deep_programs);
}
