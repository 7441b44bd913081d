/* Gives every thread of a running process, and of its children, perf events. Nothing is stopped. */
#pragma once

#include "collect/perf_events.h"
#include "collect/source.h"

[[nodiscard]] struct error *perf_attach(struct perf_events *events, struct source *source,
                                        pid_t pid);
