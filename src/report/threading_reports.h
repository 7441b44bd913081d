/* The reports of the threading analysis, and of what a program marks. */
#pragma once

#include "report/reports.h"
#include "report/summary.h"

struct error *build_waits(struct table *table, const struct report_request *request);
struct error *build_critical_path(struct table *table, const struct report_request *request);
struct error *build_threads(struct table *table, const struct report_request *request);
struct error *build_concurrency(struct table *table, const struct report_request *request);
struct error *build_openmp(struct table *table, const struct report_request *request);
struct error *build_tasks(struct table *table, const struct report_request *request);
struct error *build_frames(struct table *table, const struct report_request *request);
struct error *build_counters(struct table *table, const struct report_request *request);

bool has_marked_tasks(const struct profile *profile);
bool has_marked_frames(const struct profile *profile);
bool has_marked_counters(const struct profile *profile);

[[nodiscard]] struct error *check_has_waits(const struct profile *profile);
/* Adds nothing for a result of another analysis. */
void add_threading_metrics(struct summary *summary, const struct view *view);
