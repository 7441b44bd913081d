/* Which registers the kernel captures on x86-64, and their order in a sample. */
#pragma once

#include <asm/perf_regs.h>

#include "unwind/rule.h"

/* All the general ones: hand-written code describes its frames through any of them. */
#define PERF_REGISTER_MASK                                                                         \
    (((UINT64_C(1) << (PERF_REG_X86_IP + 1)) - 1) | UINT64_C(0xff) << PERF_REG_X86_R8)

static const uint8_t perf_register_order[REGISTER_COUNT] = {
    REGISTER_RAX,    REGISTER_RBX, REGISTER_RCX, REGISTER_RDX, REGISTER_RSI,    REGISTER_RDI,
    REGISTER_RBP,    REGISTER_RSP, REGISTER_RIP, REGISTER_R8,  REGISTER_R8 + 1, REGISTER_R8 + 2,
    REGISTER_R8 + 3, REGISTER_R12, REGISTER_R13, REGISTER_R14, REGISTER_R15,
};
