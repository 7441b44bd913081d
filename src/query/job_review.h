/* Names the ranks that a job's result lacks, in whole or in part. */
#pragma once

#include "query/verdict.h"

/* `result` is quoted for a shell. */
void review_job(struct verdict *verdict, const struct profile *profile, const char *result);
