/* Turns the agent's waits into rows, each with whoever held the lock or ended the wait. */
#pragma once

#include "collect/stacks.h"
#include "result/row_buffer.h"
#include "result/threading_rows.h"

struct release {
    uint64_t time;
    uint32_t pid, thread, node;
    struct wire_site site;
};

struct object_releases {
    uint64_t object;
    VECTOR(struct release) releases;
    bool is_awaited;
};

/* A release may be told after the wait that it ended, so waits are settled at the flush. */
struct ended_wait {
    struct wait_row row;
    uint32_t pid;
    struct release last; /* as the waiter saw it, with a node for just its site */
    bool is_shared;
};

struct wait_log {
    struct stack_tree *tree;
    struct task_table *tasks;
    struct row_buffer *rows;
    uint64_t origin;
    uint64_t counts_from; /* the end of the last pause */
    bool is_paused;

    VECTOR(struct ended_wait) ended;
    VECTOR(struct object_releases) objects;
    struct map by_object;
    uint64_t segment;          /* of the releases */
    struct map name_by_object; /* by process and address */
    struct intern_table given_names;
};

/* A row with all but its duration, its count and its waker. `told` has the agent's clock. */
struct wait_row wait_log_describe(struct wait_log *log, struct thread *thread,
                                  const struct wire_wait *told, uint64_t end, uint32_t node);

void wait_log_add_wait(struct wait_log *log, struct thread *thread, const struct wire_wait *told,
                       uint64_t end, uint32_t node);
/* The tree has the thread's stack at hand, unless `end` is STACK_END_COUNT. */
void wait_log_add_release(struct wait_log *log, struct thread *thread,
                          const struct wire_release *told, enum stack_end end);
void wait_log_name_object(struct wait_log *log, const struct process *process, uint64_t object,
                          const char *name);

void wait_log_flush(struct wait_log *log, bool is_last);
void wait_log_deinit(struct wait_log *log);
