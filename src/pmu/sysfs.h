/* What the kernel says of this machine's counters. DWELL_SYSFS names a folder in place of /sys. */
#pragma once

#include <linux/perf_event.h>
#include <sched.h>

#include "base/error.h"
#include "base/vector.h"

/* The text of a file below /sys, or null. */
char *sysfs_read(const char *path_format, ...) PRINTF_LIKE(1);
/* The same for a file of one PMU. */
char *pmu_read(const char *pmu, const char *path_format, ...) PRINTF_LIKE(2);

/* These give names, which the caller owns. */
string_vector pmu_list(void);
/* The processor's own: one for each kind of core. */
string_vector pmu_list_cores(void);
string_vector pmu_list_events(const char *pmu);

bool pmu_has(const char *pmu, const char *folder, const char *name);
/* False if it serves every CPU. */
bool pmu_cpus(const char *pmu, cpu_set_t *cpus);
/* Sets the PMU's type, and applies terms such as "event=0x3c,inv" or "mem-loads,ldlat=30". */
[[nodiscard]] struct error *pmu_encode(const char *pmu, const char *terms,
                                       struct perf_event_attr *attributes);

/* As perf writes it: "GenuineIntel,6,85" or an Arm core's MIDR; empty if unknown. */
char *sysfs_cpu_id(void);
