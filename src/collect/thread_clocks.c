#include "collect/thread_clocks.h"

#include "base/clock.h"
#include "base/file.h"

/* A reading costs three system calls, so a crowd of threads is read in turns. */
#define MOST_POLLS_PER_SWEEP 64
#define INTERVALS_WORTH_A_POLL 4
#define LONGEST_ENDING (50 * MILLISECOND)

void thread_clocks_add_final(struct thread_clocks *clocks, uint64_t time, uint32_t tid,
                             uint64_t cpu_time)
{
    struct thread *thread = tasks_find(clocks->tasks, tid);
    if (!thread)
        return;
    tasks_exit(clocks->tasks, tid);
    if (clocks->is_paused)
        return;
    if (!thread->has_final_clock)
        thread->clock = (struct clock_record){.time = time};
    thread->has_final_clock = thread->clock_is_unrecorded = true;
    thread->clock.cpu_time += cpu_time;
    thread->clock.ticks += cpu_time / clocks->interval; /* each CPU has a timer of its own */
}

static void record_clock(struct thread_clocks *clocks, struct thread *thread)
{
    thread->clock.thread = tasks_record_id(clocks->tasks, thread);
    struct clock_record clock = thread->clock;
    uint64_t excluded = thread->time_while_paused + thread->time_before_attach;
    clock.cpu_time = subtract_or_zero(clock.cpu_time, excluded);
    clock.ticks =
        subtract_or_zero(clock.ticks, (excluded + clocks->interval - 1) / clocks->interval);
    recorder_add_clock(clocks->tasks->recorder, &clock);
    thread->clock_is_unrecorded = false;
}

/* 0 if the thread is gone. */
static uint64_t scheduler_time(const struct thread *thread)
{
    AUTO_FREE char *text =
        file_read_text("/proc/%u/task/%u/schedstat", thread->process->pid, thread->tid);
    return text ? strtoull(text, nullptr, 10) : 0;
}

void thread_clocks_adopt(struct thread_clocks *clocks, struct thread *thread)
{
    if (!clocks->polls_nothing)
        thread->clock.cpu_time = thread->time_at_pause = thread->time_before_attach =
            scheduler_time(thread);
}

static void poll_clock(struct thread_clocks *clocks, struct thread *thread, uint64_t time)
{
    uint64_t cpu_time = clocks->is_paused || clocks->polls_nothing ? 0 : scheduler_time(thread);
    if (cpu_time <= thread->clock.cpu_time)
        return;
    /* The part of an interval left over on another CPU is not a tick. */
    thread->clock =
        (struct clock_record){.time = time,
                              .cpu_time = cpu_time,
                              .ticks = subtract_or_zero(cpu_time / clocks->interval, 1)};
    record_clock(clocks, thread);
}

void thread_clocks_set_paused(struct thread_clocks *clocks, uint64_t time, bool is_paused)
{
    vector_for (each, &clocks->tasks->threads) {
        struct thread *thread = *each;
        if (thread->has_ended)
            continue;
        if (is_paused) {
            poll_clock(clocks, thread, time);
            thread->time_at_pause = thread->clock.cpu_time;
        } else {
            thread->time_while_paused +=
                subtract_or_zero(scheduler_time(thread), thread->time_at_pause);
        }
    }
    clocks->is_paused = is_paused;
}

void thread_clocks_record_all(struct thread_clocks *clocks, uint64_t time)
{
    vector_for (each, &clocks->tasks->threads) {
        struct thread *thread = *each;
        thread->clock_is_unrecorded = thread->clock.time;
        if (!thread->has_ended)
            poll_clock(clocks, thread, time);
        if (thread->clock_is_unrecorded)
            record_clock(clocks, thread);
    }
}

void thread_clocks_start_sweep(struct thread_clocks *clocks, uint64_t unexplained, bool is_last)
{
    if (clocks->left_to_visit && !is_last)
        return;
    clocks->sweeps++;
    clocks->left_to_visit = clocks->tasks->threads.count;
    clocks->poll_groups = clocks->is_last_sweep = is_last;
    if (!is_last && unexplained > clocks->unexplained_at_last_poll +
                                      INTERVALS_WORTH_A_POLL * clocks->interval) {
        clocks->unexplained_at_last_poll = unexplained;
        clocks->poll_groups = 1 + clocks->left_to_visit / MOST_POLLS_PER_SWEEP;
    }
}

void thread_clocks_continue_sweep(struct thread_clocks *clocks, uint64_t time, uint64_t deadline)
{
    struct task_table *tasks = clocks->tasks;
    while (clocks->left_to_visit && clock_now() < deadline) {
        struct thread *thread = tasks->threads.items[--clocks->left_to_visit];
        tasks_record_id(tasks, thread);
        if (!thread->has_ended && clocks->poll_groups &&
            (thread->index + clocks->sweeps) % clocks->poll_groups == 0)
            poll_clock(clocks, thread, time);
        if (thread->clock_is_unrecorded)
            record_clock(clocks, thread);
        /* The shares of a final clock may straddle a sweep; a later record replaces this one. */
        if (thread->has_ended && (!thread->waits.is_unsettled || clocks->is_last_sweep) &&
            (thread->sweeps_since_end++ || clocks->is_last_sweep ||
             thread->end_time + LONGEST_ENDING < tasks->now)) {
            tasks_record_end(tasks, thread);
            tasks_forget(tasks, thread);
        }
    }
}
