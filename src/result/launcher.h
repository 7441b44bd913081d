/* What an MPI launcher, or Slurm, tells each process that it starts. */
#pragma once

#include "base/common.h"

#define MOST_RANKS (1u << 22)

struct rank_place {
    uint32_t rank;
    uint32_t count, count_on_host; /* of the job's ranks; 0 if unknown */
    char job[17];                  /* equal in all the ranks of one launch */
};

/* Returns false unless this process is one of several ranks. */
bool launcher_place(struct rank_place *place);
/* For another process, which may also be a job's only rank. Sets nothing if it is no rank. */
void launcher_rank_of(uint32_t pid, uint32_t *rank, uint32_t *count);
