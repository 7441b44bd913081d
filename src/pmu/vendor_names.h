/* All the processor's own events, from libpfm4. dwell-collect is built without them. */
#pragma once

#include <linux/perf_event.h>

#include "base/vector.h"

/* Sets the type and the configs. */
bool vendor_event_find(const char *name, struct perf_event_attr *attributes);
void vendor_event_names(string_vector *names);
