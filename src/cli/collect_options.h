/* Turns collect's command line into a request. */
#pragma once

#include "cli/command_line.h"
#include "collect/request.h"

struct analysis_type {
    const char *name, *code, *description;
    const char *analysis; /* what it is another name for */
    enum sampler_choice sampler;
};

extern const struct analysis_type analysis_types[];
extern const size_t analysis_type_count;

/* Leaves the result's name and the callbacks to the caller. */
[[nodiscard]] struct error *read_collect_request(const struct command_line *line,
                                                 struct collect_request *request);
/* The same, but for what to collect from, which may be on another machine. */
[[nodiscard]] struct error *read_collect_settings(const struct command_line *line,
                                                  struct collect_request *request);
/* Whether names are to be looked up when the collection ends. */
bool finalizes_at_once(const struct command_line *line);

/* Each stays 0 unless it is given. */
[[nodiscard]] struct error *read_frame_thresholds(const struct command_line *line,
                                                  uint64_t *slow_time, uint64_t *fast_time);
