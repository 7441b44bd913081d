/* Whether the collector of an unfinished recording is still at work. It takes no file locks. */
#pragma once

#include "base/arena.h"
#include "result/records.h"

/* Fills in the facts that identify this process as the collector. */
void liveness_describe_self(struct run_facts *facts, struct arena *strings);

/* `last_time` is the time of the recording's last progress record. */
bool collector_is_running(const struct run_facts *facts, uint64_t last_time);
