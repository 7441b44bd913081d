/* Reads AArch64 instructions: enough to follow jumps and the stack pointer. */
#pragma once

#include "base/common.h"

#define A64_SIZE 4
#define A64_FP 29
#define A64_LR 30
#define A64_SP 31
#define A64_NO_REGISTER 32 /* also the zero register */

enum a64_kind {
    A64_OTHER,   /* it may write `result` */
    A64_PADDING, /* nop */
    A64_ADD,     /* result = base + immediate, in 64 bits */
    A64_ADD_TWO, /* result = base + second * immediate, which is 1 or -1 */
    A64_PAGE,    /* result = the instruction's page + immediate */
    A64_LOAD,    /* result, second = the words at base + immediate; then base += writeback */
    A64_STORE,   /* the same, the other way */
    A64_CALL,    /* to the instruction's address + immediate, or to `base` if there is one */
    A64_BRANCH,  /* conditional */
    A64_JUMP,    /* as A64_CALL */
    A64_RETURN,  /* to `base` */
    A64_TRAP,
};

/* A load or store names only the 64-bit general registers that it moves. */
struct a64_instruction {
    uint32_t word;
    enum a64_kind kind;
    uint8_t result, second, base;
    int64_t immediate, writeback;
};

/* Too few bytes read as a trap. */
struct a64_instruction a64_decode(struct bytes code);

static inline bool a64_is_sequential(const struct a64_instruction *instruction)
{
    return instruction->kind < A64_CALL;
}

static inline bool a64_jumps_directly(const struct a64_instruction *instruction)
{
    return (instruction->kind == A64_BRANCH || instruction->kind == A64_JUMP) &&
           instruction->base == A64_NO_REGISTER;
}

/* A landing place for indirect branches (bti). */
static inline bool a64_is_landing(const struct a64_instruction *instruction)
{
    return (instruction->word & 0xffffff3f) == 0xd503241f;
}
