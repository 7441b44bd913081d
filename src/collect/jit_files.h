/* Reads the files in which a run-time compiler names its code, as they grow. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/map.h"
#include "result/records.h"

struct symbol_records {
    struct symbol_record *items;
    size_t count, capacity;
};

struct jit_file {
    int descriptor; /* negative until it is open */
    uint64_t offset;
    struct buffer unread; /* the start of an entry that is still being written */
    bool is_past_header, has_own_clock;
    struct map symbol_by_start;
    uint32_t symbols_indexed;
};

/* When a reading takes place. An entry without a time of its own was made since the last one. */
struct jit_reading {
    uint64_t last_time, time;
    uint64_t origin; /* CLOCK_MONOTONIC at time 0 */
    struct symbol_records *symbols;
    struct arena *names;
};

/* Lines of "START SIZE NAME". */
void jit_file_read_perf_map(struct jit_file *file, const struct jit_reading *reading, bool is_last);
/* The format of tools/perf/Documentation/jitdump-specification.txt in Linux. */
void jit_file_read_jitdump(struct jit_file *file, const struct jit_reading *reading);
void jit_file_close(struct jit_file *file);
