/* Shares the CPU time that the kernel counted among the samples, and names what is left. */
#pragma once

#include "profile/profile.h"
#include "result/recording.h"

struct unsampled_time {
    uint64_t time, amount;
    uint32_t thread; /* NONE if it is not known whose it is */
    enum function_kind kind;
    uint32_t node; /* NONE, unless this is what a heavy sample's weight could not hold */
};

struct unsampled_times {
    struct unsampled_time *items;
    size_t count, capacity;
};

/* Sets a weight for each of the recording's samples, and appends the time that they leave. */
void account_cpu_time(const struct recording *recording, uint32_t *weights,
                      struct unsampled_times *rest);
