#include "binary/aarch64_decode.h"
#include "code/aarch64.h"

#define LONGEST_SETUP 6 /* instructions that prepare an indirect jump */
#define TABLE_OF_LABELS 1

/* It is a switch, a computed goto or a tail call, and only what leads up to it tells which. */
static void read_indirect_jump(const struct instructions *before, uint8_t base,
                               struct instruction *out)
{
    bool is_indexed = false;
    for (size_t back = 1; back <= MIN(before->count, LONGEST_SETUP); back++) {
        struct a64_instruction earlier = a64_decode(before->items[before->count - back].bytes);
        if (!a64_is_sequential(&earlier))
            break;
        if (earlier.result == A64_SP || (earlier.kind == A64_LOAD && earlier.base == A64_SP &&
                                         (earlier.writeback || earlier.second == A64_LR))) {
            out->flow = FLOW_END;
            return;
        }
        /* A table of offsets, which is one switch's own, ends in the sum of two registers. */
        if (!is_indexed && earlier.result == base && (earlier.word & 0xff000000) == 0x8b000000) {
            out->flow = FLOW_TABLE_JUMP;
            return;
        }
        is_indexed |= (earlier.word & 0xffe00c1f) == (0xf8600800 | base);
    }
    /* Stubs and GCC's tail calls go through x16 and x17. */
    out->flow = is_indexed || (base != 16 && base != 17) ? FLOW_TABLE_JUMP : FLOW_END;
    out->target = out->flow == FLOW_TABLE_JUMP ? TABLE_OF_LABELS : 0;
}

static enum flow flow_of(enum a64_kind kind)
{
    switch (kind) {
    case A64_PADDING:
        return FLOW_PADDING;
    case A64_CALL:
        return FLOW_CALL;
    case A64_BRANCH:
        return FLOW_BRANCH;
    case A64_JUMP:
        return FLOW_JUMP;
    case A64_RETURN:
        return FLOW_END;
    case A64_TRAP:
        return FLOW_STOP;
    default:
        return FLOW_NEXT;
    }
}

void aarch64_append(struct instructions *list, uint64_t address, struct bytes code)
{
    struct a64_instruction decoded = a64_decode(code);
    struct instruction instruction = {.address = address,
                                      .bytes = {code.data, MIN(code.size, A64_SIZE)},
                                      .flow = flow_of(decoded.kind)};
    if (decoded.base == A64_NO_REGISTER && instruction.flow >= FLOW_CALL &&
        instruction.flow <= FLOW_JUMP)
        instruction.target = address + (uint64_t)decoded.immediate;
    else if (instruction.flow == FLOW_JUMP)
        read_indirect_jump(list, decoded.base, &instruction);
    else if (instruction.flow == FLOW_CALL)
        instruction.flow = FLOW_NEXT;
    vector_push(list, instruction);
}
