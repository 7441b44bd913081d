/* Finalizes and merges some or all of a job's recordings. */
#pragma once

#include "profile/finalize.h"
#include "profile/job.h"
#include "profile/merge.h"

/* `parts` are indexes in the job's. The rest is as for finalize. */
[[nodiscard]] struct error *job_finalize(const struct job *job, const u32_vector *parts,
                                         const struct finalize_options *options,
                                         struct stored_names *names, struct error **unsaved);

/* The parts must have been finalized into `names`. */
[[nodiscard]] struct error *job_merge(const struct job *job, const u32_vector *parts,
                                      struct stored_names *names, struct merger *merger);

/* Does both for the whole job, but for what its shares have done. */
[[nodiscard]] struct error *job_build(struct profile *profile, const char *result,
                                      const u32_vector *recordings,
                                      const struct finalize_options *options,
                                      struct error **unsaved);
