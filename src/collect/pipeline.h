/* Where every source of samples delivers its events, in order of time. */
#pragma once

#include "collect/blocked_time.h"
#include "collect/data_objects.h"
#include "collect/deep_stacks.h"
#include "collect/generated_code.h"
#include "collect/region_log.h"
#include "collect/request.h"
#include "collect/stacks.h"
#include "collect/thread_clocks.h"
#include "result/limiter.h"

enum program_wish {
    ASKED_NOTHING,
    ASKED_TO_PAUSE,
    ASKED_TO_RESUME,
};

struct pipeline {
    const char *result;
    struct recorder recorder;
    struct limiter limiter;
    struct module_table modules;
    struct table_supply unwind_tables;
    struct task_table tasks;
    struct thread_clocks clocks;
    struct stack_tree stacks;
    struct generated_code_table generated;
    struct data_objects objects;
    struct deep_stacks deep;
    struct row_buffer rows;
    bool follows_waits;
    struct wait_log waits;
    struct blocked_time blocked;
    struct region_log regions;
    _Atomic enum program_wish asked_to; /* for the session to fulfil */
    /* For a second stream of events, which is to deliver those up to that time. */
    void (*catch_up)(void *context, uint64_t time);
    void *catch_up_context;
    struct progress_record progress; /* sources count their losses here */
    uint64_t origin;                 /* CLOCK_MONOTONIC at time 0 */
    uint64_t start_date, samples, cut_stacks;
    uint64_t cpu_time_at_start; /* the collector's own */
};

[[nodiscard]] struct error *pipeline_init(struct pipeline *pipeline,
                                          const struct collect_request *request, const char *result,
                                          const struct run_facts *facts, uint64_t origin);
void pipeline_deinit(struct pipeline *pipeline);

/* Comes before each event. */
void pipeline_advance(struct pipeline *pipeline, uint64_t time);
void pipeline_map(struct pipeline *pipeline, uint64_t time, uint32_t tid,
                  struct mapping_event event);
/* Leaves the stack at hand in the tree, and gives its end. */
enum stack_end pipeline_unwind(struct pipeline *pipeline, struct thread *thread,
                               struct capture *capture);
void pipeline_sample(struct pipeline *pipeline, uint64_t time, uint32_t pid, uint32_t tid,
                     struct capture *capture);
/* A thread left a CPU, or came on one. */
void pipeline_switch(struct pipeline *pipeline, uint64_t time, uint32_t tid, enum switch_kind kind);
void pipeline_name_code(struct pipeline *pipeline, struct process *process,
                        struct symbol_record symbol);
/* Takes in a thread that was running before the collection. */
void pipeline_adopt(struct pipeline *pipeline, uint32_t pid, uint32_t tid);
/* Some forks, execs or mappings went unreported. */
void pipeline_lose_mappings(struct pipeline *pipeline, uint64_t count);

/* Writes the recording up to now. `cpu_time` is the program's so far; `end` comes last, or null. */
[[nodiscard]] struct error *pipeline_flush(struct pipeline *pipeline, uint64_t time,
                                           uint64_t cpu_time, uint64_t sweep_deadline,
                                           const struct end_record *end);
