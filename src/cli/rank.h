/* Collecting as one rank of a job. */
#pragma once

#include "cli/command_line.h"
#include "collect/collect.h"

/* What falls to the last rank to end on each host, and to the last of all. */
struct rank_duties {
    /* Not called if the job has no other host. */
    void (*finish_host)(const struct command_line *line, const char *result,
                        const u32_vector *ranks);
    /* `summarizes` is false in all but one of the folders that a job wrote to its hosts' disks.
     * Returns false if it has not told of the result. */
    bool (*finish_job)(const struct command_line *line, const char *result, bool summarizes);
};

/* Claims the job's result for the request. */
[[nodiscard]] struct error *rank_begin(const struct rank_place *place,
                                       struct collect_request *request);
/* `duties` may be null. */
void rank_end(const struct command_line *line, bool has_run, const struct rank_duties *duties);
