/* A recording, read into memory. Every index in it is in range. */
#pragma once

#include "base/intern.h"
#include "result/container.h"
#include "result/records.h"
#include "result/series.h"

struct recorded_location {
    uint32_t module;
    uint64_t address;
    const char *label; /* or null */
};

/* A parent comes before its children. The first FIRST_NODE are roots, with neither field. */
struct recorded_node {
    uint32_t parent, location;
};

struct recorded_sample {
    uint64_t time;
    uint32_t thread, node;
    uint32_t ticks; /* that it stands for */
};

/* The writer's numbers, which may have gaps, by index. */
struct recorded_ids {
    uint32_t *items;
    size_t count, capacity;
    struct map index_by_id;
};

struct recording {
    struct run_facts facts;
    VECTOR(struct module_record) modules;
    VECTOR(struct process_record) processes;
    VECTOR(struct thread_record) threads;
    VECTOR(struct recorded_location) locations;
    VECTOR(struct recorded_node) nodes;
    VECTOR(struct recorded_sample) samples;
    VECTOR(struct clock_record) clocks;
    VECTOR(struct symbol_record) symbols;
    u64_vector series[SERIES_COUNT];
    struct intern_table texts;       /* of the series; 0 is the empty one */
    u64_vector marks;                /* their times */
    struct progress_record progress; /* the last one */
    VECTOR(struct progress_record) earlier_progress;
    uint64_t cut_time; /* how much of the run's start is left out */
    bool has_end;
    struct end_record end;
    uint64_t size, damaged_bytes;
    uint64_t sample_count; /* only in an outline */
    bool is_newer_format;  /* tells why it could not be read */
    struct arena strings;

    struct recorded_ids module_ids, process_ids, thread_ids;
    u32_vector task_ids; /* by thread */
    struct map first_thread_by_task_id;
};

/* For reading a segment at a time. */
struct recording_reader {
    struct container_reader container;
    uint64_t segment; /* the next to be read */
    bool is_outline;
};

/* `size` is that of the file. */
void recording_init_empty(struct recording *recording, uint64_t size);
/* Adds a segment, as it is stored. Returns false if it was the last. */
bool recording_read_segment(struct recording *recording, struct recording_reader *reader);

/* Keeps all that is readable; what a damaged chunk defined is left as unknown. */
[[nodiscard]] struct error *recording_init(struct recording *recording, struct bytes file,
                                           const char *path);
/* Reads only the facts, the progress and the end, and counts the samples.  */
[[nodiscard]] struct error *recording_init_outline(struct recording *recording, struct bytes file,
                                                   const char *path);
void recording_deinit(struct recording *recording);
