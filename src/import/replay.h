/* Delivers the kernel's records, as another tool recorded them, to the pipeline. */
#pragma once

#include "collect/perf_sample.h"
#include "collect/pipeline.h"
#include "import/kernel.h"

struct replayed_event {
    bool has_own_samples, is_read_along, has_stacks;
    uint64_t weight;
};

/* Zero it, and set the first two. */
struct replay {
    struct pipeline *pipeline;
    struct perf_header *header;
    struct recorded_kernel kernel;
    VECTOR(struct replayed_event) events;
    struct map reading_by_counter;
    u64_vector last_readings;
    bool is_from_here; /* this machine made the recording */
    uint64_t elapsed;
    uint64_t samples, unreadable_records;
    uint64_t lost_in_rings, lost_by_events;
};

/* For perf_stream.deliver; `context` is a replay. */
void replay_record(void *context, uint32_t event, uint64_t clock, struct bytes record);
/* Records what each event is, and the totals. */
void replay_finish(struct replay *replay);
void replay_deinit(struct replay *replay);

/* The node of the sample's stack, from whichever kind of stack it has. */
uint32_t replay_stack(struct replay *replay, struct process *process, uint16_t mode,
                      const struct perf_event_attr *layout, const struct perf_sample *sample);
bool layout_has_stacks(const struct perf_event_attr *layout);
