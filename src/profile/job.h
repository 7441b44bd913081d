/* The recordings of a job: which belong to it, and where each lies on the job's one time line. */
#pragma once

#include "profile/job_columns.h"
#include "result/recording.h"

struct job_part {
    uint32_t rank;
    uint64_t size;
    struct run_facts facts;
    uint64_t delay; /* from the job's start to its own */
};

struct job {
    const char *result;
    VECTOR(struct job_part) parts; /* by rank; there is at least one */
    VECTOR(struct profile_part) left_out;
    struct profile_job description;
    uint64_t start_date;
    uint64_t cpu_count; /* of all its hosts */
    struct arena strings;
};

/* Whether the result's recordings, which are given by number, are those of ranks. */
bool is_job(const char *result, const u32_vector *recordings);

/* Reads only the start of each recording. After an error too, the job needs job_deinit. */
[[nodiscard]] struct error *job_init(struct job *job, const char *result,
                                     const u32_vector *recordings);
void job_deinit(struct job *job);
