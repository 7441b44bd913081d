/* The processors whose own events Dwell knows, and how their metrics are worked out. */
#pragma once

#include "base/common.h"

/* The analyses that need an event. */
enum event_use {
    FOR_TOP_DOWN = 1,
    FOR_FRONT_END = 2,
    FOR_UOPS = 4,
    ONLY_WITH_SMT = 8,
};

struct vendor_event {
    const char *name, *terms; /* a generic event has no terms */
    uint32_t period;
    unsigned uses;
};

#define MOST_TABLES 5

/* Each table ends with a zeroed row. Where two define a name, the earlier one holds. */
struct processor {
    const char *name;
    const char *ids; /* patterns, for "GenuineIntel-6-8F" or "Arm-D49-r0p3" */
    const char *pmu; /* on a hybrid processor, that of these cores; else a pattern for any */
    unsigned width;  /* of its pipeline, in slots */
    const struct vendor_event *events[MOST_TABLES];
    const char *const *formulas[MOST_TABLES]; /* each is "#name = expression", as in formula.h */
};

extern const struct processor processors[];
extern const size_t processor_count;
/* They need only generic events. */
extern const char *const common_formulas[];

/* `cpu_id` is as perf writes it. null if the processor is not among them. */
const struct processor *processor_find(const char *cpu_id, const char *pmu);
/* Each of its events in turn; null after the last. `processor` may be null. */
const struct vendor_event *processor_event(const struct processor *processor, size_t index);
