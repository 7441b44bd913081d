/* Which registers the kernel captures on AArch64, and their order in a sample. */
#pragma once

#include "unwind/rule.h"

/* All the general ones: hand-written code describes its frames through any of them. */
#define PERF_REGISTER_MASK ((UINT64_C(1) << REGISTER_COUNT) - 1)

static const uint8_t perf_register_order[REGISTER_COUNT] = {
    0,  1,  2,  3,  4,  5,  6,  7,           8,           9,           10,
    11, 12, 13, 14, 15, 16, 17, 18,          19,          20,          21,
    22, 23, 24, 25, 26, 27, 28, REGISTER_FP, REGISTER_LR, REGISTER_SP, REGISTER_PC,
};
