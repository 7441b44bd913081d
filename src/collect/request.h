/* What to collect, and from what. */
#pragma once

#include <sched.h>

#include "pmu/event_request.h"
#include "result/participant.h"

enum sampler_choice {
    SAMPLER_AUTO,
    SAMPLER_IN_PROCESS,
    SAMPLER_COUNTER,
};

struct collect_status {
    uint64_t elapsed_time, cpu_time;
    uint64_t samples, lost_samples;
    uint32_t threads;
    bool is_paused;
};

struct collect_request {
    const char *analysis, *analysis_code;
    const char *result_pattern;
    const char *claimed_result; /* in place of the pattern, a folder that the caller looks after */
    int recording_stream; /* if not 0, it takes the recording, and its reader keeps the limits */
    const struct participant *participant; /* null unless this is one rank of a job */

    char *const *arguments; /* of a program to start: the end of main's argv; or null */
    const char *working_folder;
    pid_t target_pid; /* of a running process; or 0 */
    bool is_system_wide, ignores_children;
    bool has_cpu_mask;
    cpu_set_t cpu_mask;

    uint64_t slow_frame_time, fast_frame_time; /* 0 for the usual */
    const char *unwind_tables;                 /* the path of a pack; or null */
    bool spares_memory;

    enum sampler_choice sampler;
    uint64_t interval;
    struct event_request events;
    bool follows_waits, follows_heap;
    bool starts_paused;
    uint64_t duration, resume_after; /* 0 for none */
    uint64_t data_limit, kept_time;  /* the same */

    /* Told, from any thread, of what the user should know at once. */
    void (*notify)(const char *message);
    /* Told about once a second, and with null at the end. */
    void (*show_status)(const struct collect_status *status);
};
