/* Where samples come from. Each kind of source embeds this, and delivers to the pipeline. */
#pragma once

#include "collect/pipeline.h"
#include "collect/request.h"
#include "collect/wake_trace.h"

struct source;
struct agent_link;

/* All but `destroy` may be null. */
struct source_operations {
    /* The pipeline is ready. `pid` is the program that was started or attached to, or 0. */
    struct error *(*begin)(struct source *source, pid_t pid);
    /* Delivers everything so far, when there is no other reader. */
    void (*deliver_all)(struct source *source);
    /* For a crowd of threads; both null if the source needs no more readers. Any thread may set
       aside at any time; the holder of the pipeline delivers that for a turn, and learns if it was
       all. */
    void (*set_aside)(struct source *source);
    bool (*deliver_queued)(struct source *source);
    /* The program's so far, paused or not; 0 if that is not counted. Any thread may ask. */
    uint64_t (*cpu_time)(struct source *source);
    /* While paused, processes and mappings are still followed. */
    void (*set_paused)(struct source *source, bool is_paused);
    /* Ends sampling for good. The program may run on. */
    void (*stop)(struct source *source);
    void (*destroy)(struct source *source);
    /* The program has ended. True if it is to run again, untimed, for more events. */
    bool (*prepare_next_run)(struct source *source);
};

struct source {
    const struct source_operations *operations;
    struct pipeline *pipeline;
    struct wake_trace wake_trace;
    struct agent_link *agent; /* null if none is loaded into the program */
    int bell;                 /* with an agent, it gives an edge when that calls */

    const char *name;
    char *cpu_id;      /* or null */
    uint64_t interval; /* the true one */
    bool kernel_sampled;
    uint32_t stack_copy_size;
    uint64_t fill_time;        /* how long its buffers last a busy CPU */
    VECTOR(int) descriptors;   /* each gives an edge when there is much to deliver */
    string_vector environment; /* NAME=VALUE, for a program that is started */
};

/* Picks the best source that the request and the machine allow. */
[[nodiscard]] struct error *source_create(const struct collect_request *request,
                                          struct source **source);
void source_destroy(struct source *source);

/* The operations, with the agent's part in each. */
[[nodiscard]] struct error *source_begin(struct source *source, pid_t pid);
void source_deliver_all(struct source *source);
void source_deliver_queued(struct source *source);
uint64_t source_cpu_time(struct source *source);
void source_set_paused(struct source *source, uint64_t time, bool is_paused);
void source_stop(struct source *source);
/* Follows the last delivery. */
void source_finish(struct source *source, uint64_t time);
