/*
 * A share is what one host or one task did for some of a job's ranks: their names and code, and
 * perhaps their merged profile. Its folder has a name of its own and appears whole, so shares need
 * no locks, and survive being copied together.
 */
#pragma once

#include "profile/finalize.h"
#include "profile/job.h"
#include "profile/merge.h"

#define HOST_SHARE_PREFIX "host-"
#define TASK_SHARE_PREFIX "task-"

/* `parts` are indexes in the job's. `name` starts the folder's name. */
[[nodiscard]] struct error *share_make(const struct job *job, const u32_vector *parts,
                                       const char *name, bool merges,
                                       struct finalize_options options);
/* For when the result has taken in the tasks' shares. */
void task_shares_remove(const char *result, bool keeps_names);

struct merged_share {
    char *path;
    u32_vector parts;
};

/* The shares with a profile of recordings as they are now. No part is in two. */
struct merged_shares {
    VECTOR(struct merged_share) list;
    bool *covers; /* by part */
};

void merged_shares_init(struct merged_shares *shares, const struct job *job);
/* A share that is damaged, or that has worse names than these, no longer covers its parts. */
void merged_shares_add(struct merged_shares *shares, const struct job *job,
                       const struct stored_names *names, struct merger *merger);
void merged_shares_deinit(struct merged_shares *shares);
