/* The parts of an event's name, as Dwell, perf or VTune write it. */
#pragma once

#include "base/common.h"

struct event_name {
    char pmu[64];    /* empty for the processor's only one */
    char plain[128]; /* without modifiers, unless they change what is counted */
};

/* "cpu_core/cycles:ppp/" is "cycles" on "cpu_core". */
struct event_name split_event_name(const char *name);
