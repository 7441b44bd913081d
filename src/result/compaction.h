/* Writes a smaller copy of a recording, holding only a segment or two in memory at a time. */
#pragma once

#include "result/recorder.h"

struct compaction {
    const char *path;
    uint64_t size; /* of the part to copy, which ends with a segment or with the run */
    uint64_t elapsed_time;
    uint64_t interval, time_unit, kept_time;
    uint64_t budget; /* bytes */
    uint32_t stride; /* the ticks that a sample is to stand for */
};

/*
 * Creates `draft`, and doubles the stride until that fits the budget, or until so few samples are
 * left that it is not they that fill it. After an error too, `draft` needs recorder_deinit.
 */
[[nodiscard]] struct error *compact(struct compaction *plan, const char *draft_path,
                                    struct recorder *draft);
