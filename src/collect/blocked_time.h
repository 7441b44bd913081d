/*
 * The time that threads spend off the CPU, from the kernel's switch records. What no intercepted
 * wait explains becomes a wait of its own, with a stack if /proc gave a glimpse of it.
 */
#pragma once

#include "collect/wait_log.h"

struct blocked_time {
    struct wait_log *log;
    bool has_switches;
    const uint64_t *losses;
    uint64_t explained_until; /* every intercepted wait that began before this is known */
    uint64_t last_flush;
    size_t next_to_glimpse;
    struct buffer window;
};

void blocked_time_switch(struct blocked_time *blocked, struct thread *thread, uint64_t time,
                         enum switch_kind kind);
/* An intercepted wait has lasted from `begin` until now. */
void blocked_time_explain(struct thread_waits *waits, uint64_t begin);
/* Looks at some of the threads that are blocked where the agent cannot see. */
void blocked_time_glimpse(struct blocked_time *blocked);
/* Without switch records, asks the scheduler for the thread's total. */
void blocked_time_ask_scheduler(const struct blocked_time *blocked, struct thread *thread);
/* With `cuts`, spans that go on are ended here. */
void blocked_time_flush(struct blocked_time *blocked, uint64_t time, bool cuts);
