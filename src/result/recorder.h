/*
 * Writes a recording. Everything gathers in memory until recorder_flush.
 * The caller numbers modules, processes and threads 0, 1, 2, ... in the order that it first gives
 * them. Giving a process or thread again renames it.
 */
#pragma once

#include "result/container.h"
#include "result/records.h"

struct record_batch {
    uint32_t count;
    struct buffer columns[3];
};

struct recorder {
    char *path;
    int descriptor;
    struct container_writer container;
    struct buffer payload;
    uint64_t time_unit;
    uint32_t location_count, node_count;

    struct record_batch locations, nodes, samples, labels, clocks, symbols;
    /* What the open batches are encoded against. */
    u64_vector last_address; /* by module */
    uint32_t next_location, first_next_location;
    uint32_t highest_node, first_highest_node;
    uint32_t last_labelled, last_clock_thread;
    uint64_t last_sample_time, last_clock_time;
};

/* Creates the file, which must not exist. */
MUST_CHECK struct error *recorder_init(struct recorder *recorder, const char *path);
void recorder_deinit(struct recorder *recorder);

/* Must come first. */
void recorder_add_facts(struct recorder *recorder, const struct run_facts *facts);
void recorder_add_module(struct recorder *recorder, uint32_t id,
                         const struct module_record *module);
void recorder_add_process(struct recorder *recorder, uint32_t id,
                          const struct process_record *process);
void recorder_add_thread(struct recorder *recorder, uint32_t id,
                         const struct thread_record *thread);
uint32_t recorder_add_location(struct recorder *recorder, uint32_t module, uint64_t address);
uint32_t recorder_add_node(struct recorder *recorder, uint32_t parent, uint32_t location);
void recorder_add_sample(struct recorder *recorder, uint64_t time, uint32_t thread, uint32_t node);
/* Names a location whose code is in no file. */
void recorder_add_label(struct recorder *recorder, uint32_t location, const char *name);
void recorder_add_symbol(struct recorder *recorder, const struct symbol_record *symbol);
void recorder_add_mark(struct recorder *recorder, uint64_t time);
void recorder_add_clock(struct recorder *recorder, const struct clock_record *clock);

/*
 * Writes all that has gathered; `end` is NULL except in the last flush.
 * After an error the unwritten bytes are kept, and the next flush tries them again.
 */
MUST_CHECK struct error *recorder_flush(struct recorder *recorder,
                                        const struct progress_record *progress,
                                        const struct end_record *end);

static inline size_t recorder_backlog(const struct recorder *recorder)
{
    return recorder->container.output.count;
}
