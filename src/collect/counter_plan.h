/* Settles which events to open, and how, by trying each on this thread. */
#pragma once

#include "collect/request.h"
#include "pmu/event_plan.h"

#define NO_ACCESS_SAMPLES                                                                          \
    "latency and data addresses need Intel's PEBS, or AMD's IBS with Linux 6.14 or as root. "      \
    "Without "                                                                                     \
    "them, memory-access shows misses by function."

/* Every sample starts with these, so that its event and time can be found without its layout. */
#define COUNTER_SAMPLE_START                                                                       \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

/*
 * `timer` has the attributes of the timer's samples. The plan needs
 * event_plan_deinit after an error too.
 */
[[nodiscard]] struct error *counter_plan_init(struct event_plan *plan,
                                              const struct collect_request *request,
                                              const struct perf_event_attr *timer);
/* Adds to an error what can be collected in place of the request. */
[[nodiscard]] struct error *advise_nearest_analysis(struct error *error,
                                                    const struct collect_request *request);
