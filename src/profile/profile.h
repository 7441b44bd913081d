/*
 * A result as columns, ready for queries. It holds no pointers, so it can be mapped from a cache.
 * A text_id is an offset in `strings`, and is printable; 0 is the empty string.
 */
#pragma once

#include "base/file.h"
#include "profile/job_columns.h"
#include "result/records.h"
#include "result/series.h"
#include "symbols/names.h"

typedef uint32_t text_id;

struct profile_module {
    text_id name, path, identity, key;
    text_id trouble, binary_path, debug_path, missing_part;
    uint32_t kind;        /* enum module_kind */
    uint32_t best_source; /* enum name_source */
    uint32_t first_note, note_count;
};

struct profile_note {
    text_id place, outcome;
    uint32_t is_wrong_build;
};

/* File 0 is the unknown one. */
struct profile_file {
    text_id path, name;
};

enum function_kind {
    FUNCTION_NAMED,
    FUNCTION_NAMELESS,   /* func@0x... */
    FUNCTION_UNRESOLVED, /* stands for all of a module that has no names */
    FUNCTION_TRUNCATED,
    /* These three stand for CPU time without samples. */
    FUNCTION_KERNEL,
    FUNCTION_LOST,
    FUNCTION_UNSAMPLED,
    FUNCTION_KIND_COUNT,
};

struct profile_function {
    text_id name, full_name, mangled_name, other_names;
    text_id label; /* the name, with whatever tells it from others of that name in its module */
    uint32_t module, file, line;
    uint32_t kind;  /* enum function_kind */
    text_id key;    /* the same in every profile of its module; 0 if its name is */
    uint64_t start; /* 0 if unknown */
};

struct profile_frame {
    uint32_t function, file, line;
    uint32_t host; /* the earlier frame that this one is inlined at, or NONE */
};

struct profile_location {
    uint64_t address; /* 0 if it has none; in a caller, a byte of the call instruction */
    uint32_t frame;   /* the innermost */
    uint32_t unused;
};

/*
 * A parent comes before its children. The first FIRST_NODE nodes are roots, numbered by enum
 * stack_end. The root of whole stacks has no location; the others are at [truncated].
 */
struct profile_node {
    uint32_t parent, location;
};

struct profile_process {
    uint32_t pid;
    text_id name, host;
    uint32_t rank; /* NONE if it is no rank's */
};

struct profile_thread {
    uint32_t process, tid;
    uint32_t task; /* its first record: exec starts another */
    text_id name;
    /* For samples in a task that the program marked, there is one more record of the thread. */
    text_id marked_task;
    uint32_t plain; /* the record without that */
    uint32_t creator_tid, merged_count;
    uint64_t start_time, end_time; /* of the kernel's thread */
};

#define MOST_FACTS 48

struct profile_run {
    uint64_t fact_values[MOST_FACTS]; /* by fact_fields: a number or a text */
    struct progress_record progress;
    struct end_record end;
    uint64_t has_end;
    uint64_t damaged_bytes, names_were_damaged;
    uint64_t sample_count; /* the rest of the sample columns is time without samples */
    uint64_t thread_count, merged_threads;
    uint64_t tick_count;         /* that the samples stand for */
    uint64_t effective_interval; /* of equal samples that would be as precise */
    uint64_t cut_time;
    uint64_t samples_by_end[STACK_END_COUNT]; /* in ticks */
    uint64_t time_unit;                       /* of `sample_times` */
    struct profile_job job;
};

enum run_status {
    RUN_COMPLETE,
    RUN_RUNNING,
    RUN_INTERRUPTED,
};

struct profile {
    struct profile_run run;
    VECTOR(char) strings;
    VECTOR(struct profile_module) modules;
    VECTOR(struct profile_note) notes;
    VECTOR(struct profile_file) files;
    VECTOR(struct profile_function) functions;
    VECTOR(struct profile_frame) frames;
    VECTOR(struct profile_location) locations;
    VECTOR(struct profile_node) nodes;
    VECTOR(struct profile_process) processes;
    VECTOR(struct profile_thread) threads;
    VECTOR(struct profile_part) parts; /* by rank; none unless each rank had a collector */
    u64_vector marks;
    u64_vector series[SERIES_COUNT]; /* in order of time; their texts are text_ids */
    /* A weight is the CPU time that the sample stands for. */
    u32_vector sample_times, sample_threads, sample_nodes, sample_weights;

    /* These are set where an event's samples have replaced the timer's. A weight then counts the
       event, and so does every "time" that is summed from them; `measure` is null for a clock. */
    bool has_own_samples;
    const char *measure;

    char *result;
    struct run_facts facts;
    enum run_status status;
    struct mapped_file cache;   /* if the columns are in it */
    struct bytes stored_totals; /* there too; see sample_totals.h */
};

#define SERIES_COLUMN(X, name, ...) X(series[SERIES_##name])
#define PROFILE_COLUMNS(X)                                                                         \
    X(strings)                                                                                     \
    X(modules)                                                                                     \
    X(notes)                                                                                       \
    X(files)                                                                                       \
    X(functions)                                                                                   \
    X(frames)                                                                                      \
    X(locations)                                                                                   \
    X(nodes)                                                                                       \
    X(parts)                                                                                       \
    X(processes)                                                                                   \
    X(threads)                                                                                     \
    X(marks)                                                                                       \
    X(sample_times)                                                                                \
    X(sample_threads) X(sample_nodes) X(sample_weights) EACH_SERIES(SERIES_COLUMN, X)

static inline const char *profile_text(const struct profile *profile, text_id offset)
{
    return profile->strings.items + offset;
}

const char *run_status_name(enum run_status status);
/* Sets `facts` from the columns. */
void profile_read_facts(struct profile *profile);
void profile_deinit(struct profile *profile);
