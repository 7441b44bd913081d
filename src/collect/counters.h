/* The events that are sampled beside the timer. Zeroed has none. */
#pragma once

#include "collect/bandwidth.h"
#include "collect/counter_plan.h"
#include "collect/perf_sample.h"
#include "collect/pipeline.h"

/* One event on one CPU, for one thread and those that it starts. */
struct counter {
    uint32_t event;
    int descriptor;
    int timer; /* beside it; its count is the time for which the event was wanted */
    struct event_count_row recorded;
};

struct counters {
    struct event_plan plan;
    VECTOR(struct counter) open;
    struct map event_by_id;
    struct bandwidth bandwidth;
    uint32_t run; /* of the program; only the first, 0, is timed */
};

/* Where the events of one thread and CPU go. */
struct counter_place {
    pid_t thread;
    int cpu, ring, timer;
    bool starts_now;
};

/* Opens this run's events. */
[[nodiscard]] struct error *counters_open(struct counters *counters, struct counter_place place);
uint32_t counters_run_count(const struct counters *counters);
void counters_close(struct counters *counters);
void counters_deinit(struct counters *counters);
void counters_switch(const struct counters *counters, bool is_on);

/* False if the record is no sample of one of the events. */
bool counters_read_sample(const struct counters *counters, struct bytes record,
                          const struct planned_event **event, struct perf_sample *sample);
void counters_deliver(struct pipeline *pipeline, uint64_t time, uint16_t mode,
                      const struct planned_event *event, const struct perf_sample *sample);
/* Records what has been counted since the last time. */
void counters_record(struct counters *counters, struct recorder *recorder, uint64_t time);
