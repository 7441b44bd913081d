/* Splits x86-64 code into instructions: enough to follow jumps and the stack pointer. */
#pragma once

#include "base/common.h"

#define X86_TWO_BYTE 0x100 /* added to opcodes that follow 0x0f */
#define X86_OTHER 0x200    /* vector and three-byte opcodes, which leave the stack alone */
#define X86_NO_BASE 0xff   /* the operand is not a plain register plus displacement */

/* Registers are numbered as the processor encodes them. */
struct x86_instruction {
    unsigned length, opcode;
    bool wide; /* REX.W */
    bool rm_is_memory;
    bool rip_relative;
    uint8_t opcode_register; /* from the opcode's low bits */
    uint8_t reg, rm;         /* for memory, `rm` is the base register */
    int64_t displacement, immediate;
};

bool x86_decode(struct bytes code, struct x86_instruction *out);

static inline bool x86_is_conditional_jump(const struct x86_instruction *instruction)
{
    unsigned opcode = instruction->opcode;
    return (opcode & ~15u) == 0x70 || (opcode & ~15u) == X86_TWO_BYTE + 0x80 ||
           (opcode & ~3u) == 0xe0;
}
