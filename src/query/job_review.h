/* Names the ranks that a job's result lacks, in whole or in part. */
#pragma once

#include "query/verdict.h"

/* `result` is quoted for a shell. */
void review_job(struct verdict *verdict, const struct profile *profile, const char *result);

/* Appends "rank 3", or "ranks 0-2, 7", for ranks in order. A long list is cut short. */
void spell_ranks(struct buffer *out, const u32_vector *ranks);
