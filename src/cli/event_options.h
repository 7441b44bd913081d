/* The analysis types and knobs that choose events. */
#pragma once

#include "cli/command_line.h"
#include "collect/request.h"

// clang-format off
#define EVENT_ANALYSIS_TYPES \
    {"uarch-exploration", "ue", "Why the processor is slow: top-down shares, from hardware counters", "uarch-exploration", SAMPLER_COUNTER}, \
    {"general-exploration", "ge", "uarch-exploration, by an old name", "uarch-exploration", SAMPLER_COUNTER}, \
    {"cycles-and-uops", "cu", "Its part on cycles, stalls and operations", "cycles-and-uops", SAMPLER_COUNTER}, \
    {"front-end", "fe", "Its part on fetching and decoding", "front-end", SAMPLER_COUNTER}, \
    {"memory-access", "macc", "Misses, latency, data objects and bandwidth, from hardware counters", "memory-access", SAMPLER_COUNTER}, \
    {"runsa", "runsa", "The events in --knob event-config=NAME[:sa=N],...; '?' lists them", "runsa", SAMPLER_COUNTER}, \
    {"runss", "runss", "hotspots with sampling-mode=sw", "hotspots", SAMPLER_IN_PROCESS}
// clang-format on

/* The type that one of VTune's old names, such as "nehalem_cycles-uops", now is; else `name`. */
const char *current_type_name(const char *name);

bool is_event_knob(const char *setting);
/* Follows the reading of the type and of the other knobs. */
[[nodiscard]] struct error *read_event_request(const struct command_line *line,
                                               struct collect_request *request);
