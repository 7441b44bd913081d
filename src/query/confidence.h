/* How far sampling alone can have moved a time, with 95% confidence. */
#pragma once

#include "query/view.h"

struct time_range {
    uint64_t low, high;
};

struct time_range sampling_range(const struct view *view, uint64_t time);

/* The largest difference between two runs' times that is put down to sampling. */
uint64_t difference_noise(const struct view *first, uint64_t first_time, const struct view *second,
                          uint64_t second_time);
