/* Memory traffic, by socket and stretch of the run. */
#pragma once

#include "query/value.h"
#include "query/view.h"

/* The row's `time` is the number of its bin. Collectors that watched one socket are averaged. */
struct traffic_sums {
    struct traffic_row *items; /* by bin, and then as the sockets first appear */
    size_t count, capacity;
};

/* A reading that straddles two bins is shared between them. */
struct traffic_sums sum_traffic(const struct profile *profile, uint64_t start, uint64_t width,
                                uint32_t bin_count);

/* In GB a second. */
struct value traffic_rate(uint64_t bytes, uint64_t duration);
