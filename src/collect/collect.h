/* Runs a program and records it. */
#pragma once

#include "base/error.h"

struct collect_request {
    const char *analysis, *analysis_code;
    const char *result_pattern;
    char *const *arguments; /* the end of main's argv */
    uint64_t interval;
    /* Told, while the program runs, of what the user should know at once. */
    void (*notify)(const char *message);
};

struct collect_outcome {
    char *result;    /* the caller frees it */
    int exit_status; /* the program's; after an error, 126 or 127 if it could not be run, else 1 */
    uint64_t samples, lost_samples;
    bool is_cut_short; /* the end of the recording could not be written */
};

/* An error means that the program never ran, and that no result is left. */
MUST_CHECK struct error *collect(const struct collect_request *request,
                                 struct collect_outcome *outcome);
