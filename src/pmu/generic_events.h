/* The events that the kernel names alike on every processor, as perf spells them. */
#pragma once

#include <linux/perf_event.h>

#include "base/vector.h"

#define CYCLES_PERIOD 2000003 /* about a millisecond; a prime keeps out of step with loops */

/* Sets the type, the config, and a sample period unless its rate cannot be foreseen. */
bool generic_event_find(const char *name, struct perf_event_attr *attributes);
/* The caller owns the names. */
string_vector generic_event_names(void);
/* The name that perf gives to these attributes, such as "cycles:u". */
char *generic_event_describe(const struct perf_event_attr *attributes);

static inline bool is_clock_event(const struct perf_event_attr *attributes)
{
    return attributes->type == PERF_TYPE_SOFTWARE && attributes->config <= PERF_COUNT_SW_TASK_CLOCK;
}
