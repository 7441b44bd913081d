/* What the result says of the machine that it was collected on. */
#pragma once

#include "base/arena.h"
#include "result/records.h"

void machine_describe(struct run_facts *facts, struct arena *strings);

/* The time that a hypervisor has taken from all CPUs since boot, to the nearest tick. */
uint64_t machine_stolen_time(void);

/* Of this program alone; getrusage would count the one that it replaced. */
uint64_t own_peak_memory(void);
