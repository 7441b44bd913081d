/*
 * A timer on each thread's CPU clock, and the handler of its signal.
 *
 * The kernel looks at such timers on its tick and signals as the thread returns to user mode, so no
 * wait is interrupted. The signal is the one that glibc keeps for cancelling threads: it lets no
 * program block, await or handle that.
 */
#pragma once

#include "agent/wire.h"

struct sampled_thread {
    struct task_ids ids;
    uint64_t stack_bottom, stack_top;
    int timer;
    bool has_timer;
};

/* Installs the handler, in front of any that glibc has installed since the last call. */
void sampler_claim_signal(void);

/* For the calling thread. With `delays`, a whole interval passes before the first signal. */
void sampler_start(struct sampled_thread *thread, bool delays);
void sampler_stop(struct sampled_thread *thread);
