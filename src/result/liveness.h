/* Whether the collector of an unfinished recording is still at work. It takes no file locks. */
#pragma once

#include "base/arena.h"
#include "result/records.h"

/* When the process started, in the kernel's ticks; 0 if it is gone. */
uint64_t process_birth(uint64_t pid);

/* Fills in the facts that identify this process as the collector. */
void liveness_describe_self(struct run_facts *facts, struct arena *strings);

/* Without its recording's progress, one that cannot be seen from here may be. */
bool collector_may_be_running(const struct run_facts *facts);
/* `last_time` is the time of the recording's last progress record. */
bool collector_is_running(const struct run_facts *facts, uint64_t last_time);

/* The first number on that line of /proc/PID/status; 0 if there is none. */
uint32_t process_status_number(uint32_t pid, const char *key);
