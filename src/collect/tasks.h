/* The program's processes and threads, followed through fork, exec and exit. */
#pragma once

#include "base/map.h"
#include "collect/address_space.h"
#include "collect/thread_waits.h"
#include "result/recorder.h"

#define TASK_NAME_SIZE 16 /* the kernel's */
#define GIVEN_NAME_SIZE 64

struct process {
    uint32_t pid;
    uint32_t recorded_id; /* NONE until it is needed */
    uint64_t segment;     /* the last that defined it */
    char *name;
    uint32_t rank, rank_count; /* as in its record */
    uint32_t live_threads, known_threads;
    struct address_space space;
    uint64_t start_time;
    struct generated_code *generated_code; /* or null; the pipeline owns it */
    uint32_t moved_text_checks;
    uint64_t next_moved_text_check;
    bool is_older_than_run;
    bool in_exec;       /* its registers may still be those of the old program */
    bool maps_in_doubt; /* some of its events were lost */
};

struct thread {
    uint32_t tid, index;
    uint32_t recorded_id, task; /* NONE until they are needed */
    uint64_t segment;           /* the last that defined it */
    struct process *process;
    char name[GIVEN_NAME_SIZE];
    bool has_given_name, was_armed;
    struct buffer marked_task; /* the innermost, or empty */
    uint32_t creator_tid;
    uint64_t start_time, end_time;
    struct clock_record clock; /* the last reading, or the final one as it arrives */
    bool has_ended, has_final_clock, clock_is_unrecorded;
    uint32_t sweeps_since_end;
    struct thread_waits waits;
    /* CPU time that is no part of the recording. */
    uint64_t time_before_attach, time_while_paused;
    uint64_t time_at_pause;
};

struct task_table {
    struct recorder *recorder;
    VECTOR(struct thread *) threads; /* with those lately ended, whose clocks are yet to come */
    struct map by_tid;
    uint32_t live_threads, live_processes, most_live_processes;
    uint32_t recorded_threads, recorded_processes;
    struct intern_table marked_keys; /* of this segment: a thread's number, and a task */
    u32_vector marked_ids;
    uint64_t marked_segment;
    bool finds_ranks; /* in the environments of the processes */
    uint64_t now;     /* the time of the event at hand */
};

/* A key for an address in a process. Two share one only by a very rare chance. */
static inline uint64_t address_key(uint32_t pid, uint64_t runtime_address)
{
    return runtime_address ^ pid * UINT64_C(0x9e3779b97f4a7c15);
}

/* null if unknown. */
struct thread *tasks_find(const struct task_table *tasks, uint32_t tid);
/* A thread whose start was not seen is added, with its process's mappings in doubt. */
struct thread *tasks_get(struct task_table *tasks, uint64_t time, uint32_t pid, uint32_t tid);

void tasks_fork(struct task_table *tasks, uint64_t time, uint32_t pid, uint32_t tid,
                uint32_t parent_pid, uint32_t parent_tid);
void tasks_exec(struct task_table *tasks, uint64_t time, uint32_t pid, const char *name);
void tasks_rename(struct task_table *tasks, struct thread *thread, const char *name);
void tasks_exit(struct task_table *tasks, uint32_t tid);

/* The thread's number in the recording, whose open segment is made to define it. */
uint32_t tasks_record_id(struct task_table *tasks, struct thread *thread);
/* The same, but in a marked task it is the number of the record for that. */
uint32_t tasks_sample_id(struct task_table *tasks, struct thread *thread);
/* Records its end. Nothing may refer to it afterwards. */
void tasks_record_end(struct task_table *tasks, struct thread *thread);
/* Moves the last thread of the table into this one's place. */
void tasks_forget(struct task_table *tasks, struct thread *thread);
void task_table_deinit(struct task_table *tasks);
