/* What a profile knows of an MPI job. */
#pragma once

#include "result/launcher.h"

enum part_state {
    PART_ENDED,
    PART_RUNNING,
    PART_INTERRUPTED,
    /* These two are left out of the profile. */
    PART_UNREADABLE,
    PART_OF_OTHER_JOB,
    PART_STATE_COUNT,
};

/* One rank's recording. */
struct profile_part {
    uint64_t start_time, end_time;
    uint32_t rank, host;
    uint32_t state;     /* enum part_state */
    uint32_t how, code; /* as in its end_record */
    uint32_t unused;
};

enum clock_alignment {
    CLOCKS_OF_ONE_HOST,
    CLOCKS_BY_FILE_SYSTEM,
    CLOCKS_SYNCHRONIZED, /* the hosts keep them so, by NTP or PTP */
    /* With these two, the error is unknown. */
    CLOCKS_UNCHECKED,
    CLOCKS_BY_LAUNCH,
};

struct profile_job {
    uint64_t rank_count; /* with those that are missing; 0 if it is no job */
    uint64_t host_count;
    uint64_t alignment;   /* enum clock_alignment */
    uint64_t clock_error; /* the most by which two hosts' times may disagree */
};
