/*
 * Records the kernel's own count of each thread's CPU time. What the count has and the samples
 * lack is the time that could not be sampled.
 */
#pragma once

#include "collect/tasks.h"

struct thread_clocks {
    struct task_table *tasks;
    uint64_t interval;
    bool is_paused, is_last_sweep;
    bool polls_nothing; /* the scheduler counts more than is recorded */
    uint64_t unexplained_at_last_poll;
    size_t sweeps, left_to_visit;
    size_t poll_groups; /* the sweep reads one of this many groups of live threads; or none, if 0 */
};

/* For a thread that was running before the collection. */
void thread_clocks_adopt(struct thread_clocks *clocks, struct thread *thread);
void thread_clocks_set_paused(struct thread_clocks *clocks, uint64_t time, bool is_paused);

/* Takes one CPU's share of an ended thread's time. */
void thread_clocks_add_final(struct thread_clocks *clocks, uint64_t time, uint32_t tid,
                             uint64_t cpu_time);

/* Gives a ring buffer's new segment the readings that its clocks count from. */
void thread_clocks_record_all(struct thread_clocks *clocks, uint64_t time);

/*
 * A sweep records the clocks of ended threads, and forgets those threads. It reads live ones too,
 * if `unexplained`, the CPU time so far that no sample stands for, has grown.
 */
void thread_clocks_start_sweep(struct thread_clocks *clocks, uint64_t unexplained, bool is_last);
/* `deadline` is by clock_now. */
void thread_clocks_continue_sweep(struct thread_clocks *clocks, uint64_t time, uint64_t deadline);
