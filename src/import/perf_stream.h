/* Takes perf's bytes in pieces of any size, and gives the kernel's records in order of time. */
#pragma once

#include <zstd.h>

#include "import/perf_header.h"

/* Records laid end to end. */
struct record_run {
    struct buffer unfinished; /* the start of a record whose end is in the next piece */
    uint64_t to_skip;         /* of a trace that follows a record */
};

struct waiting_record {
    uint64_t time;
    const uint8_t *data;
    uint32_t size;
    uint16_t event;
    bool is_copy;
};

/* Zero it, and set the first three. */
struct perf_stream {
    struct perf_header *header;
    void (*deliver)(void *context, uint32_t event, uint64_t time, struct bytes record);
    void *context;
    bool ignores_rounds; /* there are several files, and each covers the whole run */

    struct record_run plain, inflated;
    ZSTD_DCtx *decompressor;
    VECTOR(struct waiting_record) waiting;
    size_t copied_bytes;
    uint64_t latest_time, latest_before_round;
    uint64_t unreadable_records, trace_bytes;
    bool is_damaged; /* nothing more can be read */
};

/* With `is_lasting`, the bytes stay where they are until the stream ends, and are not copied. */
void perf_stream_feed(struct perf_stream *stream, struct bytes piece, bool is_lasting);
/* Tells whether the file ended with a whole record. */
bool perf_stream_end_file(struct perf_stream *stream);
/* Delivers the rest, and frees everything. */
void perf_stream_finish(struct perf_stream *stream);
