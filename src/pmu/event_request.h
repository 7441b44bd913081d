/* Which events to sample beside the timer. Zeroed is none. */
#pragma once

#include "base/common.h"

enum event_choice {
    EVENTS_NONE,
    EVENTS_CYCLES, /* if there are counters; all the others need theirs */
    EVENTS_LISTED,
    EVENTS_TOP_DOWN,
    EVENTS_FRONT_END,
    EVENTS_UOPS,
    EVENTS_MEMORY,
};

enum event_mode {
    MODE_ALL,
    MODE_USER,
    MODE_KERNEL,
};

struct event_request {
    enum event_choice choice;
    const char *list;
    enum event_mode mode;
    uint32_t stack_size; /* 0 for as much as the rings allow */
    uint64_t smallest_heap_block;
    bool omits_stacks, only_counts, wants_addresses, wants_bandwidth, allows_runs;
};
