/* Reads a sample record of any layout that the kernel has. */
#pragma once

#include <linux/perf_event.h>

#include "base/cursor.h"
#include "collect/stacks.h"

#define READ_FORMAT_LOST (1 << 4) /* PERF_FORMAT_LOST, which older headers lack */

/* What the layout lacks is zero. */
struct perf_sample {
    uint64_t ip, time, data_address, period;
    uint32_t pid, tid;
    struct bytes readings; /* of counters, `reading_size` each */
    size_t reading_size, reading_id_offset;
    struct bytes chain, branches;
    uint64_t register_abi;
    struct bytes registers;
    struct bytes stack_space, stack; /* the second is the part of the first that was filled */
    uint64_t latency, data_source;
};

/* `record` has its header. False if it is too short for the layout. */
bool perf_sample_read(const struct perf_event_attr *layout, struct bytes record,
                      struct perf_sample *sample);

/* The registers and both stacks. A register that the layout lacks is 0. */
struct capture perf_sample_capture(const struct perf_event_attr *layout,
                                   const struct perf_sample *sample);

/*
 * A precise event may have arisen a little before the registers were taken. This moves the stack at
 * hand, whose innermost frame was `interrupted`, to the `exact` address, and gives its end.
 */
enum stack_end undo_skid(struct stack_tree *tree, const struct process *process, enum stack_end end,
                         uint64_t interrupted, uint64_t exact);

/* Copies a record without the unused part of its stack space. Gives the size; 0 with no room. */
size_t perf_sample_compact(const struct perf_sample *sample, struct bytes record, uint8_t *out,
                           size_t room);

/* Fills in the address, latency, level and flags. False if the sample is of no access to memory. */
bool perf_sample_access(const struct perf_sample *sample, struct access_row *access);
