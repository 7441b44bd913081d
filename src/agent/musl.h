/* The agent is linked against glibc, and also runs on musl, whose loader takes glibc's names. */
#pragma once

#include "base/common.h"

/* These do nothing on glibc. */

/* To be called before the sampling signal is claimed. */
void musl_prepare(void);
/* For a thread other than the first. Above its stack there may be nothing to read. */
void musl_find_own_stack(uint64_t *bottom, uint64_t *top);
