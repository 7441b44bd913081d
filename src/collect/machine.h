/* What the result says of the machine that it was collected on. */
#pragma once

#include "base/arena.h"
#include "result/records.h"

/* Up to this many, a collection that spares memory stays under 10 MB. */
#define SMALL_MACHINE_CPUS 8

void machine_describe(struct run_facts *facts, struct arena *strings);

/* Of all CPUs since boot, to the nearest tick. */
struct machine_times {
    uint64_t busy, stolen, tick;
};

struct machine_times machine_times_now(void);
/* The most that a hypervisor is likely to have taken from a program's `cpu_time` since then. */
uint64_t machine_stolen_from(struct machine_times then, uint64_t cpu_time, bool is_one_process);

/* Of this program alone; getrusage would count the one that it replaced. */
uint64_t own_peak_memory(void);
