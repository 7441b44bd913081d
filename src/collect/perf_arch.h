/* Which registers the kernel captures, and their order in a sample. */
#pragma once

#if defined(__x86_64__)
#include "collect/perf_x86_64.h"
#elif defined(__aarch64__)
#include "collect/perf_aarch64.h"
#endif
