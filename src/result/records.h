/* What a recording can say. docs/format.md gives the bytes. */
#pragma once

#include "base/common.h"

#define RECORDING_MAGIC "DWELLREC"

enum record_type {
    RECORD_FACTS = 1,
    RECORD_MODULE,
    RECORD_PROCESS,
    RECORD_THREAD,
    RECORD_LOCATIONS,
    RECORD_NODES,
    RECORD_SAMPLES,
    RECORD_LABELS,
    RECORD_CLOCKS,
    RECORD_PROGRESS,
    RECORD_END,
    RECORD_SYMBOLS,
    RECORD_MARK,
    RECORD_SEGMENT,
    RECORD_ROWS,
};

/* Why unwinding stopped. Each is also the number of the node at the root of such stacks. */
enum stack_end {
    STACK_WHOLE,
    STACK_CUT_AT_SIZE, /* deeper than the copy */
    STACK_CUT_AT_GAP,  /* the copy stopped at a page that was not resident */
    STACK_NO_RULE,     /* code without unwind information */
    STACK_BAD_FRAME,   /* the unwind information led nowhere */
    STACK_SWITCHED,    /* its callers are on another stack */
    STACK_DAMAGED,     /* its callers were defined in a damaged chunk */
    STACK_END_COUNT,
};
#define FIRST_NODE 16
#define MOST_TICKS_PER_SAMPLE (UINT32_C(1) << 28)

#define SAMPLER_NAME_IN_PROCESS "in-process"

/* How the run was set up. */
struct run_facts {
    const char *run_id, *analysis, *sampler, *command, *version;
    const char *host, *system, *architecture, *cpu_name, *cpu_id;
    const char *collector_scope; /* where `collector_pid` has a meaning */
    uint64_t collector_pid, collector_birth;
    uint64_t cpu_count;
    uint64_t start_date; /* since 1970; all other times count from here */
    uint64_t interval, time_unit;
    uint64_t kernel_sampled, stack_copy_size;
    uint64_t kept_time; /* if not 0, only this much of the run's end counts */
    uint64_t slow_frame_time, fast_frame_time; /* 0 for the usual */
    /* For one rank of a job. */
    const char *job, *shared_clock; /* ranks with the same `shared_clock` compared theirs to it */
    uint64_t rank, rank_count;
    uint64_t shared_start_date, shared_clock_error, own_clock_error; /* an error of 0 is unknown */
};

struct fact_field {
    const char *key;
    size_t offset;
    bool is_number;
};
extern const struct fact_field fact_fields[];
extern const size_t fact_field_count;

enum module_kind {
    MODULE_UNKNOWN, /* an address in no known mapping */
    MODULE_FILE,
    MODULE_VDSO,
    MODULE_KERNEL,
    MODULE_GENERATED, /* anonymous memory */
    MODULE_KIND_COUNT,
};

struct module_record {
    enum module_kind kind;
    /* The collector could not read the file, so its locations are offsets and not addresses. */
    bool unread;
    const char *path;
    const char *identity; /* as elf_file_identity gives it; empty if unknown */
    const char *trouble;  /* why it was unread */
};

struct process_record {
    uint32_t pid;
    const char *name;
    uint32_t rank, rank_count; /* if a launcher that was itself recorded started it; else zeros */
};

/* A thread from its start, or from an exec, to its end or the next exec. */
struct thread_record {
    uint32_t process, tid;
    uint32_t task; /* the first record of the same kernel thread */
    uint64_t start_time;
    const char *name;
    uint64_t end_time;     /* 0 until it has ended */
    uint32_t creator_tid;  /* 0 if unknown */
    uint32_t merged_count; /* if not 0, it stands for this many brief threads */
    /* If not empty, this is one more record of the thread, for its samples in that marked task. */
    const char *marked_task;
};

/* A function made at run time, some time from `earliest_time` to `latest_time`. */
struct symbol_record {
    uint32_t module;
    uint64_t start, size;
    uint64_t earliest_time, latest_time;
    const char *name;
};

/* The kernel's count of a task's CPU time so far. */
struct clock_record {
    uint32_t thread;
    uint64_t time, cpu_time;
    uint64_t ticks; /* how often its sampling timer has expired */
};

/* Totals so far. */
struct progress_record {
    uint64_t time, cpu_time;
    uint64_t lost_samples, lost_mappings, throttles;
    uint64_t collector_cpu_time, collector_peak_memory;
    uint64_t copied_stack_bytes, paused_time;
    uint64_t lost_wait_events;
    uint64_t stride; /* if above 1, the ticks that thinning has made a sample stand for */
};

enum program_end {
    PROGRAM_EXITED,
    PROGRAM_KILLED,
    PROGRAM_RAN_ON,
    PROGRAM_ENDED, /* it was attached to, so how is not known */
};

struct end_record {
    uint64_t how;                               /* enum program_end */
    uint64_t code;                              /* the exit status or the signal */
    uint64_t charged_time, charged_kernel_time; /* by the scheduler, to waited-for processes */
    uint64_t stolen_time;                       /* by a hypervisor, from the whole machine */
    uint64_t processes_left;
};
