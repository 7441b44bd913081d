/* Sends a thread's registers and stack to the collector. It is safe in a signal handler. */
#pragma once

#include "agent/wire.h"

struct sampled_thread {
    struct task_ids ids;
    uint64_t stack_bottom, stack_top;
    int timer;
    bool has_timer;
};

struct snapshot {
    enum message_kind kind;
    uint32_t overruns;
    uint64_t time;
    const uint64_t *registers; /* of a frame that is still there */
    struct bytes body;         /* its size is a multiple of 8 */
    bool is_urgent;
};

/* For the calling thread. Returns false if there was no room. */
bool snapshot_send(const struct sampled_thread *thread, const struct snapshot *snapshot);
