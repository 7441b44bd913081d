/* The reports of hardware events, and what they add to the others. */
#pragma once

#include "report/reports.h"
#include "report/summary.h"

struct error *build_hw_events(struct table *table, const struct report_request *request);
struct error *build_uarch(struct table *table, const struct report_request *request);
struct error *build_memory_access(struct table *table, const struct report_request *request);
struct error *build_memory_objects(struct table *table, const struct report_request *request);
struct error *build_memory_levels(struct table *table, const struct report_request *request);
struct error *build_cache_lines(struct table *table, const struct report_request *request);
struct error *build_bandwidth(struct table *table, const struct report_request *request);

bool has_events(const struct profile *profile);
bool has_rates(const struct profile *profile);
bool has_accesses(const struct profile *profile);
bool has_traffic(const struct profile *profile);

// clang-format off
#define EVENT_REPORT_TYPES \
    {"hw-events", "Each event's count, by function or by any other grouping", build_hw_events, .can_group = true, .takes_access_keys = true, .applies = has_events}, \
    {"uarch-exploration", "Top-down shares, and stall and miss rates", build_uarch, .can_group = true, .applies = has_rates}, \
    {"memory-access", "Loads, stores, misses and latency, by the code that made them", build_memory_access, .can_group = true, .takes_access_keys = true, .applies = has_accesses}, \
    {"memory-objects", "Accesses by global, and by the place that allocated a heap block", build_memory_objects, .can_group = true, .takes_access_keys = true, .applies = has_accesses}, \
    {"memory-levels", "Loads and their latency, by the cache or memory that had the data", build_memory_levels, .can_group = true, .takes_access_keys = true, .applies = has_accesses}, \
    {"cache-lines", "The cache lines that threads fight over", build_cache_lines, .applies = has_accesses}, \
    {"bandwidth", "Each socket's memory traffic over the run", build_bandwidth, .applies = has_traffic}
// clang-format on

/* Turns the request into one for that function's lines, unless it has other keys. */
void narrow_to_source_object(struct report_request *request, struct view_options *options);
void add_event_metrics(struct summary *summary, const struct view *view);
