/* The registers of x86-64, by their DWARF numbers. */
#pragma once

#include <stdint.h>

enum {
    REGISTER_RAX,
    REGISTER_RDX,
    REGISTER_RCX,
    REGISTER_RBX,
    REGISTER_RSI,
    REGISTER_RDI,
    REGISTER_RBP,
    REGISTER_RSP,
    REGISTER_R8,
    REGISTER_R12 = 12,
    REGISTER_R13,
    REGISTER_R14,
    REGISTER_R15,
    REGISTER_RIP,
    REGISTER_COUNT,

    REGISTER_PC = REGISTER_RIP,
    REGISTER_SP = REGISTER_RSP,
    REGISTER_FP = REGISTER_RBP,
    REGISTER_RESULT = REGISTER_RAX,
};

#define UNWIND_ELF_MACHINE 62 /* EM_X86_64 */
#define UNWIND_MACHINE_NAME "x86-64"

/* A program's entry calls the next function. */
#define FIRST_RETURN_IS_ZERO 0
/* A frame pointer always shows where its frame ends. */
#define SP_IS_LOWER_BOUND 0

static inline uint64_t plain_code_address(uint64_t return_address)
{
    return return_address;
}
