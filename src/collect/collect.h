/* Records a program that it starts, one that is running, or the whole machine. */
#pragma once

#include "base/error.h"
#include "collect/request.h"

struct collect_outcome {
    char *result;    /* the caller frees it */
    int exit_status; /* the program's, if it ended by itself; after an error 126, 127 or 1 */
    uint64_t samples, lost_samples;
    uint64_t stacks, cut_stacks;
    bool is_cut_short; /* the end of the recording could not be written */
};

/* An error means that nothing was recorded, and that no result is left. */
[[nodiscard]] struct error *collect(const struct collect_request *request,
                                    struct collect_outcome *outcome);

/* "2.0 s, 1980 samples, ..." The caller frees it. */
char *collect_status_text(const struct collect_status *status);
