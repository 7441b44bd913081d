/* What a perf.data file says of its events, its machine and its binaries. Zeroed is empty. */
#pragma once

#include <linux/perf_event.h>

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/intern.h"

/* The types of record that perf adds to the kernel's. */
enum perf_tool_record {
    PERF_TOOL_ATTRIBUTES = 64,
    PERF_TOOL_TRACING_DATA = 66,
    PERF_TOOL_BUILD_ID,
    PERF_TOOL_END_OF_ROUND,
    PERF_TOOL_AUX_TRACE = 71,
    PERF_TOOL_EVENT_UPDATE = 78,
    PERF_TOOL_FEATURE = 80,
    PERF_TOOL_COMPRESSED,
    PERF_TOOL_COMPRESSED_ALIGNED = 83,
    PERF_TOOL_FIRST_OF_SIMPLEPERF = 32768,
};

struct described_event {
    struct perf_event_attr attributes;
    const char *name; /* null if the file gives none */
};

struct perf_header {
    VECTOR(struct described_event) events;
    struct map event_by_id;
    const char *host, *release, *architecture, *cpu_name, *cpu_id, *command; /* or null */
    uint64_t cpu_count;
    uint64_t date, clock_at_date; /* 0 if the two clocks were not compared */
    struct intern_table paths;
    VECTOR(struct bytes) build_ids; /* by path */
    struct arena strings;
};

/*
 * Reads the header of a file that was not written to a pipe, and gives its records. `is_whole` is
 * false if its recorder never finished it.
 */
[[nodiscard]] struct error *perf_header_read(struct perf_header *header, struct bytes file,
                                             struct bytes *records, bool *is_whole);
/* Takes what one of perf's own records says, as a pipe has them in place of a header. */
void perf_header_note(struct perf_header *header, struct bytes record);
void perf_header_deinit(struct perf_header *header);

/* The index of the event that made one of the kernel's records; NONE if there is no such event. */
uint32_t perf_header_event_of(const struct perf_header *header, struct bytes record);
/* 0 if the record has none. */
uint64_t perf_header_time_of(const struct perf_header *header, uint32_t event, struct bytes record);
/* Empty if unknown. */
struct bytes perf_header_build_id(struct perf_header *header, const char *path);

static inline struct perf_event_header perf_record_head(struct bytes record)
{
    struct perf_event_header head;
    struct cursor in = cursor_over(record);
    cursor_read(&in, &head, sizeof head);
    return head;
}
