#pragma once

#include "base/common.h"

/* The CPUs that this process may run on. */
size_t usable_cpu_count(void);
/* How many threads parallel_for uses at most. */
size_t parallel_width(void);

/* Calls `work` for each index below `count`, in order of start, and waits for all of them. */
void parallel_for(size_t count, void (*work)(void *context, size_t index), void *context);
