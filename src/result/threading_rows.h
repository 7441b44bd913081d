/* The rows of the series about waits, OpenMP, and what a program marks. */
#pragma once

#include <stdint.h>

#include "result/wait_kinds.h"

/*
 * A wait, or the part of one that one holder caused. A sampled one stands for more than its span.
 * In SERIES_OPEN_WAITS, a row lasts until the thread's next, whose kind may be WAIT_NONE.
 */
struct wait_row {
    uint64_t time, span;
    uint64_t thread, kind, outcome;
    uint64_t object; /* its address, or 0 */
    uint64_t name;   /* its symbol or its given name, or empty */
    uint64_t origin; /* a node for where it was made */
    uint64_t node;
    uint64_t waker, waker_node; /* for a lock, the holder */
    uint64_t latency;           /* the end of the span that came after the waker's call */
    uint64_t duration, count;
};

/* How long a thread was ready to run, and had no CPU. */
struct preemption_row {
    uint64_t time, span, thread, duration;
};

/* Instances of a parallel region. Imbalance and lock time are sums over its threads. */
struct region_row {
    uint64_t time, span, thread;
    uint64_t place;      /* a node */
    uint64_t function;   /* the enclosing one, where the place does not tell */
    uint64_t is_at_body; /* the place is the start of its code, and not the call that opens it */
    uint64_t threads, is_nested;
    uint64_t duration, count, imbalance, lock_time;
};

enum marked_kind {
    MARKED_TASK,
    MARKED_EVENT,
    MARKED_FRAME,
};

struct marked_row {
    uint64_t time, span, thread, kind, name;
    uint64_t duration, count;
};

struct counter_row {
    uint64_t time, thread, name;
    double value;
};
