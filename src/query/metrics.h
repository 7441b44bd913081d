/* Top-down shares and other rates, worked out from the counts of events. */
#pragma once

#include "pmu/event_names.h"
#include "pmu/processors.h"
#include "query/event_groups.h"

enum metric_kind {
    METRIC_OF_SLOTS, /* top-down */
    METRIC_SHARE,
    METRIC_RATIO,
};

struct metric_type {
    const char *name, *title;
    enum metric_kind kind;
    bool is_child; /* a part of the last one that is not */
    double limit;  /* it is flagged above this, unless that is 0 */
    const char *advice;
};

#define METRIC_COUNT 29
extern const struct metric_type metric_types[METRIC_COUNT];

/* One kind of core, and the events that were counted on it. */
struct core_kind {
    struct event_name name;
    const struct processor *processor;
    struct intern_table words; /* that formulas have asked for */
    u32_vector event_by_word;
};

struct metric_source {
    const struct profile_events *events;
    VECTOR(struct core_kind) cores;
    bool is_whole; /* the tallies will be of the whole run, whose counts are exact */
};

void metric_source_init(struct metric_source *source, const struct profile *profile,
                        const struct profile_events *events, bool is_whole);
void metric_source_deinit(struct metric_source *source);

/* A percentage or a ratio, marked as rough if it rests on too few samples; or unknown. */
struct value metric_value(const struct metric_source *source, struct core_kind *core,
                          const struct event_tally *tallies, const struct metric_type *type);
/* Any definition of the processor's formulas, such as "cycles"; NAN if unknown. */
double metric_input(const struct metric_source *source, struct core_kind *core,
                    const struct event_tally *tallies, const char *name);
/* Whether the events that it needs were counted at all. */
bool metric_is_known(const struct metric_source *source, struct core_kind *core,
                     const struct metric_type *type);
/* The same for the parts of a profile, on any kind of core. null asks about any metric. */
bool profile_has_metric(const struct profile *profile, const struct metric_type *wanted);
/* Whether it is high enough, and sure enough, for its advice to be given. */
bool metric_is_flagged(const struct metric_type *type, struct value value);
const struct metric_type *metric_named(const char *name);
