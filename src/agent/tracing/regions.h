/* The accounts of OpenMP's parallel regions, for any runtime. */
#pragma once

#include "agent/tracing/waits.h"

/* One instance. It lives with the thread that opens it. */
struct region {
    struct wire_region told;
    uint64_t call; /* the return address that the runtime knows it by */
    struct task_ids opener;
    struct region *outer; /* the opener's */
    /* The times of leaving barriers, less those of arriving. */
    _Atomic uint64_t balance, waiting, lock_time;
    _Atomic uint32_t arrivals, threads;
    struct wire_release last_arrival; /* at the last barrier that is complete */
};

/* `place` is an address just inside the region's function, or just after the call that opens it. */
void region_open(struct region *region, uint64_t place, bool is_at_body);
void region_close(struct region *region);
/* Each of its threads calls this, the opener too. */
void region_enter(struct region *region, uint32_t threads);
/* null outside all. */
struct region *region_current(void);

void region_arrive(void);
/* A worker learns that the last barrier is over only when it is wanted again. */
void region_arrive_at_end(void);
void region_depart(void);

/* Tasks may be run at a barrier, and that is no waiting. Pass the first's answer to the second. */
bool region_suspend_wait(void);
void region_resume_wait(bool was_waiting);

void region_lock_begin(const void *lock, uint64_t pc);
void region_lock_end(struct wire_site site);
void region_unlock(const void *lock);
