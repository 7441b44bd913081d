/*
 * Whole stacks for threads that outgrow the kernel's copy. Such a thread gets a perf event of its
 * own, whose signal wakes the dormant agent. While the agent answers, the kernel's samples of the
 * thread in user mode are only counted, and the agent's next sample stands for them. So no stack is
 * pieced together from two moments, and the agent's rate can drop where its samples are dear.
 */
#pragma once

#include "collect/stacks.h"

struct deep_thread {
    uint32_t tid;
    int event; /* negative if it could not be armed */
    uint64_t process_start_time;
    bool answers;
    uint64_t answers_from; /* between its first answer and then, it had no signals */
    uint32_t signals_left, shallow_run;
    uint64_t period, cost;
    uint32_t owed_ticks;
    uint64_t last_owed_time;
    struct saved_stack last_stack;
};

/* Zeroed, it does nothing. */
struct deep_stacks {
    struct stack_tree *tree;
    struct task_table *tasks;
    uint64_t interval, copy_size;
    uint64_t *lost_samples;
    VECTOR(struct deep_thread) threads;
    struct map by_tid;
    struct intern_table deep_programs; /* by name; their threads are armed at first sight */
};

/* For each of the kernel's samples in user mode. Returns true if the agent's will stand for it. */
bool deep_stacks_defer(struct deep_stacks *deep, struct thread *thread, uint64_t time);
/* Follows the unwinding of any other. */
void deep_stacks_review(struct deep_stacks *deep, struct thread *thread, enum stack_end end);
/* Follows the unwinding of a sample of the agent's, which has cost the thread about that much. */
void deep_stacks_answer(struct deep_stacks *deep, struct thread *thread, enum stack_end end,
                        uint64_t cost, uint64_t now);
/* Records what is owed for threads that have ended, or with `is_last` for all, and lets them go. */
void deep_stacks_flush(struct deep_stacks *deep, bool is_last);
void deep_stacks_deinit(struct deep_stacks *deep);
