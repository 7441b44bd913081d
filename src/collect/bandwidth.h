/* Reads the memory controllers' counters, which count for the whole machine. Zeroed has none. */
#pragma once

#include "base/error.h"
#include "result/recorder.h"

struct traffic_counter {
    int descriptor;
    uint32_t socket;
    bool is_of_writes;
    double bytes_per_count;
    uint64_t last_count;
};

struct bandwidth {
    VECTOR(struct traffic_counter) counters;
    uint64_t last_time;
};

[[nodiscard]] struct error *bandwidth_init(struct bandwidth *bandwidth);
void bandwidth_deinit(struct bandwidth *bandwidth);
/* Records what has moved since the last call; or, with no recorder, passes over it. */
void bandwidth_read(struct bandwidth *bandwidth, struct recorder *recorder, uint64_t time);
