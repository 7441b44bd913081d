/* Makes a result of a recording by perf or simpleperf. */
#pragma once

#include "symbols/search.h"

struct import_request {
    const char *path; /* a file, a folder of perf's, a pipe, or "-" for standard input */
    const char *result_pattern;
    struct search_plan *plan;
    void (*notify)(const char *message);
};

/* Anything that is no file or folder is taken to be one, since a look would use it up. */
bool is_perf_data(const char *path);

/* The caller frees `result`. An error means that no result is left. */
[[nodiscard]] struct error *perf_import(const struct import_request *request, char **result,
                                        uint64_t *samples);
