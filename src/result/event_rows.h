/* The series of counted events, memory accesses and bandwidth. An event is known by its name. */
#pragma once

#include "base/common.h"

#define SAMPLER_NAME_COUNTERS "counters"
#define SAMPLER_NAME_IMPORTED "perf.data"

// clang-format off
#define EACH_EVENT_SERIES(DO, X) \
    DO(X, EVENT_SAMPLES, 20, ROLE_TIME, ROLE_THREAD | AS_KEY, ROLE_NODE, ROLE_TEXT | AS_KEY, ROLE_AMOUNT) \
    DO(X, EVENT_COUNTS, 21, ROLE_TIME, ROLE_TEXT | AS_KEY, ROLE_NUMBER | AS_KEY, \
       ROLE_AMOUNT, ROLE_AMOUNT, ROLE_AMOUNT, ROLE_AMOUNT) \
    DO(X, ACCESSES, 22, ROLE_TIME, ROLE_THREAD | AS_KEY, ROLE_NODE, ROLE_TEXT | AS_KEY, ROLE_AMOUNT, \
       ROLE_NUMBER, ROLE_NUMBER, ROLE_NUMBER, ROLE_NUMBER, ROLE_TEXT, ROLE_TEXT, ROLE_NODE, ROLE_NUMBER) \
    DO(X, TRAFFIC, 23, ROLE_TIME, ROLE_TEXT | AS_KEY, ROLE_NUMBER | AS_KEY, \
       ROLE_AMOUNT, ROLE_AMOUNT, ROLE_AMOUNT)
// clang-format on

struct event_sample_row {
    uint64_t time, thread, node, event;
    uint64_t weight; /* the events since the sample before, while the counter ran */
};

enum event_flag {
    EVENT_IS_CLOCK = 1,      /* it counts nanoseconds of CPU time */
    EVENT_IS_READ_ALONG = 2, /* its samples are readings taken at another event's */
    EVENT_IS_COUNTED = 4,    /* the count and the two times are known */
    EVENT_HAS_STACKS = 8,
    EVENT_IS_UNSAMPLED = 16, /* it is only counted */
};

/* What has come since the event's last row. Each event has at least one. */
struct event_count_row {
    uint64_t time, event, flags;
    uint64_t count;
    uint64_t wanted_time, running_time; /* it ran for less if it had to share a counter */
    uint64_t lost_samples;
};

/* Where the data came from. */
enum memory_level {
    LEVEL_UNKNOWN,
    LEVEL_L1,
    LEVEL_FILL_BUFFER,
    LEVEL_L2,
    LEVEL_L3,
    LEVEL_DRAM,
    LEVEL_REMOTE_CACHE,
    LEVEL_REMOTE_DRAM,
    LEVEL_OTHER,
    LEVEL_PAST_L1, /* and no more is known */
    LEVEL_COUNT,
};

enum access_flag {
    ACCESS_LOADS = 1,
    ACCESS_STORES = 2,
    ACCESS_IS_CONTESTED = 4, /* another core held the line, modified */
    ACCESS_MISSES_TLB = 8,
};

/* More of a sample that is among the event samples too. */
struct access_row {
    struct event_sample_row sample;
    uint64_t address; /* 0 if it is unknown, or the kernel's */
    uint64_t latency; /* in cycles; 0 if unknown */
    uint64_t level, flags;
    uint64_t object, module; /* a global's symbol, or a word in brackets */
    uint64_t site;           /* the stack that allocated a heap block; else NONE */
    uint64_t object_size;
};

/* What one socket's memory controllers moved in the stretch that ends at `time`. */
struct traffic_row {
    uint64_t time, host, socket;
    uint64_t duration, read_bytes, written_bytes;
};
