/*
 * What the agent tells of waits. A wait is sent when it ends. Until then it shows in its thread's
 * record, which stays readable when the program hangs or is killed.
 */
#pragma once

#include <stdatomic.h>

#include "base/clock.h"
#include "result/wait_kinds.h"
#include "unwind/rule.h"

#define WIRE_MOST_THREADS 16384
#define WIRE_MOST_HELD 8
#define WIRE_POOLS 16
#define WIRE_WAIT_QUEUES 4096
/* Shorter waits are sampled when there are many: one is sent for each such stretch of their sum. */
#define LONG_WAIT MILLISECOND

struct task_ids {
    uint32_t pid, tid;
};

/* Where a lock was taken: the return address, and the caller's stack and frame pointers. */
struct wire_site {
    uint64_t pc, sp, fp;
    uint64_t is_shared; /* for reading */
};

struct wire_release {
    uint64_t object, time;
    struct task_ids task;
    struct wire_site site;
};

struct wire_wait {
    uint64_t begin, object;
    uint32_t kind, outcome;
    uint64_t origin;          /* where the object was made, or 0 */
    uint64_t duration, count; /* of the waits that it stands for */
    struct wire_release last; /* zeroed if none was seen */
    uint64_t is_shared;
};

/* Short waits that no message has stood for yet, and the last of them. */
struct wire_pool {
    uint64_t duration, count;
    uint64_t kind, object, pc, origin;
};

struct wire_thread {
    alignas(CACHE_LINE) _Atomic uint32_t tid; /* 0 while it is free; the collector frees it */
    uint32_t pid;
    _Atomic uint32_t has_ended;
    uint32_t kind;
    _Atomic uint64_t start_time; /* set last */
    _Atomic uint64_t begin;      /* of the wait in progress, or 0; set last */
    uint64_t object, pc, origin;
    uint64_t handle;                    /* its pthread_t */
    uint64_t pooled_time;               /* the total of the waits that went into pools */
    uint64_t registers[REGISTER_COUNT]; /* of no use if their PC is 0 */
    uint64_t held_count;
    struct {
        uint64_t object;
        struct wire_site site;
    } held[WIRE_MOST_HELD];
    struct wire_pool pools[WIRE_POOLS];
};

/* Objects share these by a hash of their address, across processes too. */
struct wait_queue {
    alignas(CACHE_LINE) _Atomic uint32_t waiters;
    uint64_t next_sample_time;
    struct wire_release last;
};

/* One instance of an OpenMP parallel region. Imbalance and lock time are summed over its threads.
 */
struct wire_region {
    uint64_t place, begin;
    uint64_t imbalance, lock_time;
    uint32_t threads;
    uint16_t is_nested, is_at_body;
    char function[128]; /* the enclosing one, or empty */
};

struct wire_waits {
    _Atomic uint32_t next_thread, threads_used;
    struct wait_queue queues[WIRE_WAIT_QUEUES];
    struct wire_thread threads[WIRE_MOST_THREADS];
};
