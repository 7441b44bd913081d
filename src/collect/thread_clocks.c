#include "collect/thread_clocks.h"

#include "base/file.h"

/* A reading costs three system calls, so a crowd of threads is read in turns. */
#define MOST_POLLS_PER_FLUSH 64
#define INTERVALS_WORTH_A_POLL 4

void thread_clocks_add_final(struct thread_clocks *clocks, uint64_t time, uint32_t tid,
                             uint64_t cpu_time)
{
    struct thread *thread = tasks_find(clocks->tasks, tid);
    if (!thread)
        return;
    tasks_exit(clocks->tasks, tid);
    if (!thread->has_final_clock)
        thread->clock = (struct clock_record){.time = time};
    thread->has_final_clock = thread->clock_is_unrecorded = true;
    thread->clock.cpu_time += cpu_time;
    thread->clock.ticks += cpu_time / clocks->interval; /* each CPU has a timer of its own */
}

static void record_clock(struct thread_clocks *clocks, struct thread *thread)
{
    thread->clock.thread = tasks_record_id(clocks->tasks, thread);
    recorder_add_clock(clocks->tasks->recorder, &thread->clock);
    thread->clock_is_unrecorded = false;
}

static void poll_clock(struct thread_clocks *clocks, struct thread *thread, uint64_t time)
{
    AUTO_FREE char *text =
        file_read_text("/proc/%u/task/%u/schedstat", thread->process->pid, thread->tid);
    uint64_t cpu_time = text ? strtoull(text, NULL, 10) : 0;
    if (cpu_time <= thread->clock.cpu_time)
        return;
    /* The part of an interval left over on another CPU is not a tick. */
    thread->clock =
        (struct clock_record){.time = time,
                              .cpu_time = cpu_time,
                              .ticks = subtract_or_zero(cpu_time / clocks->interval, 1)};
    record_clock(clocks, thread);
}

static void poll_live_threads(struct thread_clocks *clocks, uint64_t time, size_t budget)
{
    size_t count = clocks->tasks->threads.count;
    for (size_t tried = 0; tried < count && budget; tried++) {
        struct thread *thread = clocks->tasks->threads.items[clocks->next_to_poll++ % count];
        if (!thread->has_ended) {
            poll_clock(clocks, thread, time);
            budget--;
        }
    }
}

void thread_clocks_flush(struct thread_clocks *clocks, uint64_t time, uint64_t unexplained,
                         bool is_last)
{
    struct task_table *tasks = clocks->tasks;
    if (is_last || unexplained > clocks->unexplained_at_last_poll +
                                     INTERVALS_WORTH_A_POLL * clocks->interval) {
        clocks->unexplained_at_last_poll = unexplained;
        poll_live_threads(clocks, time, is_last ? SIZE_MAX : MOST_POLLS_PER_FLUSH);
    }
    for (size_t i = tasks->threads.count; i--;) {
        struct thread *thread = tasks->threads.items[i];
        tasks_record_id(tasks, thread);
        if (!thread->has_ended)
            continue;
        /* The shares of a final clock may straddle a flush; a later record replaces this one. */
        bool is_settled = is_last || thread->flushes_since_end++;
        if (thread->clock_is_unrecorded)
            record_clock(clocks, thread);
        if (is_settled)
            tasks_forget(tasks, thread);
    }
}
