/*
 * A timer on each thread's CPU clock, and the handler of its signal.
 *
 * The kernel looks at such timers on its tick and signals as the thread returns to user mode, so no
 * wait is interrupted. Beside perf events there is no timer. The same signal then comes from an
 * event that the collector opens for a deep thread, and that fires only in user mode.
 */
#pragma once

#include "agent/snapshot.h"

/* Installs the handler, in front of any that glibc has installed since the last call. */
void sampler_claim_signal(void);

/* For the calling thread. With `delays`, a whole interval passes before the first signal. */
void sampler_start(struct sampled_thread *thread, bool delays);
void sampler_stop(struct sampled_thread *thread);
