/* The reports across the ranks of a job. */
#pragma once

#include "query/ranks.h"
#include "report/reports.h"
#include "report/summary.h"

struct error *build_ranks(struct table *table, const struct report_request *request);
struct error *build_imbalance(struct table *table, const struct report_request *request);
struct error *build_mpi(struct table *table, const struct report_request *request);
/* Adds nothing for a result without ranks. */
void add_job_metrics(struct summary *summary, const struct view *view);

[[nodiscard]] struct error *check_has_ranks(const struct view *view);

enum spread_field {
    SPREAD_LEAST,
    SPREAD_MEAN,
    SPREAD_MOST,
    SPREAD_SLOWEST_RANK,
    SPREAD_IMBALANCE,
    SPREAD_GAIN,
};

/* Their fields count from `first_field`, up to the one for `last`. */
void add_spread_columns(struct table *table, int first_field, enum spread_field last);
struct value spread_cell(const struct spread *spread, enum spread_field field);
