/* Decodes the kernel's records and delivers them to the pipeline. */
#pragma once

#include "collect/perf_events.h"
#include "collect/perf_spawners.h"
#include "collect/pipeline.h"

struct perf_decoder {
    struct pipeline *pipeline;
    const struct perf_events *events;
    uint32_t own_pid;
    uint32_t only_pid; /* 0 for every process */
    struct perf_spawners spawners;
};

/* A perf_record_handler; `context` is a perf_decoder. */
void perf_decode_record(void *context, enum ring_kind kind, uint64_t clock, struct bytes record);

/* Copies a record without the unused part of its stack space. Gives the size; 0 if it has no room.
 */
size_t perf_record_compact(const struct perf_events *events, enum ring_kind kind,
                           struct bytes record, uint8_t *out, size_t room);

/* `in` is past the header of either form of the record. */
struct mapping_event perf_read_mapping(struct perf_event_header header, struct cursor *in,
                                       uint32_t *tid);
enum switch_kind perf_switch_kind(uint16_t flags);
