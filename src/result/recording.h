/* A recording, read into memory. Every index in it is in range. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "result/records.h"

struct recorded_location {
    uint32_t module;
    uint64_t address;
    const char *label; /* or NULL */
};

/* A parent comes before its children. The first FIRST_NODE are roots, with neither field. */
struct recorded_node {
    uint32_t parent, location;
};

struct recorded_sample {
    uint64_t time;
    uint32_t thread, node;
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
    u64_vector marks;                /* their times */
    struct progress_record progress; /* the last one */
    bool has_end;
    struct end_record end;
    uint64_t size, damaged_bytes;
    uint64_t sample_count; /* only in an outline */
    bool is_newer_format;  /* tells why it could not be read */
    struct arena strings;
};

/* Keeps all that is readable; what a damaged chunk defined is left as unknown. */
MUST_CHECK struct error *recording_init(struct recording *recording, struct bytes file,
                                        const char *path);
/* Reads only the facts, the progress and the end, and counts the samples. Its vectors are empty. */
MUST_CHECK struct error *recording_init_outline(struct recording *recording, struct bytes file,
                                                const char *path);
void recording_deinit(struct recording *recording);
