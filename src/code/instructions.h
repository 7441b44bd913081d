/* Machine code as instructions, in terms that suit any processor. */
#pragma once

#include "base/error.h"
#include "symbols/module_code.h"

/* Where control goes after an instruction. */
enum flow {
    FLOW_NEXT,
    FLOW_PADDING, /* to the next, if it is ever run */
    FLOW_CALL,
    FLOW_BRANCH, /* to the target, or to the next */
    FLOW_JUMP,
    FLOW_TABLE_JUMP, /* to somewhere in the function */
    FLOW_END,        /* out of the function */
    FLOW_STOP,       /* nowhere */
};

struct instruction {
    uint64_t address;
    uint64_t target; /* 0 if unknown. Table jumps that have one in common share their table. */
    struct bytes bytes;
    enum flow flow;
};

struct instructions {
    struct instruction *items; /* by address */
    size_t count, capacity;
};

enum operation {
    OPERATION_OTHER, /* scalar and vector loops both have these: counting, jumps, register copies */
    OPERATION_SCALAR,
    OPERATION_VECTOR_64,
    OPERATION_VECTOR_128,
    OPERATION_VECTOR_256,
    OPERATION_VECTOR_512,
    OPERATION_VECTOR_SCALABLE, /* only the processor knows its width */
    OPERATION_COUNT,
};

struct architecture {
    /* Appends the instruction that `code` starts with. What is none still takes a byte or more. */
    void (*append)(struct instructions *list, uint64_t address, struct bytes code);
    /* It must have succeeded before the two after it are called. */
    struct error *(*load_disassembler)(void);
    void (*write)(struct buffer *out, const struct instruction *instruction);
    enum operation (*classify)(const struct instruction *instruction);
};

/* null if the module's code is of a kind that cannot be read. */
const struct architecture *architecture_of(const struct module_code *code);

/* Pieces must be added in order of address. */
void instructions_add_piece(struct instructions *list, const struct architecture *architecture,
                            const struct code_piece *piece);
/* The index of the instruction that has a byte at the address, or NONE. */
uint32_t instructions_find(const struct instructions *list, uint64_t address);

static inline bool has_direct_target(const struct instruction *instruction)
{
    return instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_JUMP;
}

static inline uint64_t instruction_end(const struct instruction *instruction)
{
    return instruction->address + instruction->bytes.size;
}
