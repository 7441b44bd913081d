/*
 * Writes a recording. Everything gathers in memory until it is sealed and written.
 * The caller numbers modules, processes and threads, and gives each in every segment that uses it.
 * Giving one again replaces it.
 */
#pragma once

#include "base/intern.h"
#include "result/container.h"
#include "result/records.h"
#include "result/series.h"

/* What a segment holds. Whoever writes or rewrites one keeps that much in memory. */
struct segment_size {
    size_t locations, nodes, threads, samples, cells;
};

bool segment_is_full(struct segment_size size);

struct record_batch {
    uint32_t count;
    struct buffer columns[MOST_SERIES_FIELDS];
    uint64_t last_time;
};

struct recorder {
    char *path;
    int descriptor;
    uint64_t size; /* written so far */
    struct container_writer container;
    struct buffer payload;
    uint64_t time_unit;
    uint64_t segment; /* counts from 1 */
    struct segment_size filled;

    struct record_batch locations, nodes, samples, labels, clocks, symbols;
    struct record_batch rows[SERIES_COUNT];
    struct intern_table texts;
    /* What the open batches are encoded against. */
    u64_vector last_addresses;
    struct map last_address_by_module;
    uint32_t next_location, first_next_location;
    uint32_t highest_node, first_highest_node;
    uint32_t last_labelled, last_clock_thread, next_unweighed;
};

/* Creates the file, which must not exist. */
[[nodiscard]] struct error *recorder_init(struct recorder *recorder, const char *path);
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
/* Makes the last sample stand for that many ticks. */
void recorder_weigh_sample(struct recorder *recorder, uint32_t ticks);
/* Names a location whose code is in no file. */
void recorder_add_label(struct recorder *recorder, uint32_t location, const char *name);
void recorder_add_symbol(struct recorder *recorder, const struct symbol_record *symbol);
void recorder_add_mark(struct recorder *recorder, uint64_t time);
void recorder_add_clock(struct recorder *recorder, const struct clock_record *clock);
void recorder_add_row(struct recorder *recorder, enum series_id series, const void *row);
void recorder_add_rows(struct recorder *recorder, const u64_vector series[SERIES_COUNT]);
/* The number that stands for a text in a row, until the next seal. 0 is always the empty text. */
uint64_t recorder_text(struct recorder *recorder, const char *text);

/* Adds all that has gathered to the backlog; `end` is null except the last time. */
void recorder_seal(struct recorder *recorder, const struct progress_record *progress,
                   const struct end_record *end);
/* Follows a seal. Nothing that was defined before it may be referred to after it. */
void recorder_begin_segment(struct recorder *recorder, uint64_t number);
/* Writes the backlog. After an error the unwritten bytes are kept, to be tried again. */
[[nodiscard]] struct error *recorder_write(struct recorder *recorder);
/* Seals and writes. */
[[nodiscard]] struct error *recorder_flush(struct recorder *recorder,
                                           const struct progress_record *progress,
                                           const struct end_record *end);

static inline size_t recorder_backlog(const struct recorder *recorder)
{
    return recorder->container.output.count;
}
