/* The registers of AArch64, by their DWARF numbers. */
#pragma once

#include <stdint.h>

enum {
    REGISTER_RESULT,
    REGISTER_FP = 29,
    REGISTER_LR,
    REGISTER_SP,
    REGISTER_PC,
    REGISTER_COUNT,
};

#define UNWIND_ELF_MACHINE 183 /* EM_AARCH64 */
#define UNWIND_MACHINE_NAME "AArch64"

/* A program's entry clears the link register and the frame pointer, and may then jump. */
#define FIRST_RETURN_IS_ZERO 1

/*
 * A frame pointer may point anywhere in its frame, so it gives only a lower bound for the caller's
 * stack pointer. This bit, which a true one never has, marks that.
 */
#define SP_IS_LOWER_BOUND 1

/* Removes a pointer authentication code, whose width only the processor knows. */
static inline uint64_t plain_code_address(uint64_t return_address)
{
    register uint64_t link __asm__("x30") = return_address;
    __asm__("hint 7" : "+r"(link)); /* xpaclri, which older processors skip */
    return link;
}
