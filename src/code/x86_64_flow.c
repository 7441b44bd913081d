#include "binary/x86_64_decode.h"
#include "code/x86_64.h"

#define RSP 4
#define LONGEST_SETUP 4 /* instructions that prepare an indirect jump */
#define TABLE_OF_LABELS 1

static bool ends_frame(const struct x86_instruction *decoded)
{
    bool adds_constant =
        (decoded->opcode == 0x81 || decoded->opcode == 0x83) && !(decoded->reg & 7);
    return (decoded->opcode & ~7u) == 0x58 || decoded->opcode == 0xc9 ||
           (adds_constant && !decoded->rm_is_memory && decoded->rm == RSP);
}

static bool adds_register_to(const struct x86_instruction *decoded, uint8_t sum)
{
    return !decoded->rm_is_memory && ((decoded->opcode == 0x01 && decoded->rm == sum) ||
                                      (decoded->opcode == 0x03 && decoded->reg == sum));
}

/* It is a switch, a computed goto or a tail call, and only what leads up to it tells which. */
static void read_indirect_jump(const struct instructions *before,
                               const struct x86_instruction *jump, struct instruction *out)
{
    out->flow = FLOW_END;
    if (jump->rm_is_memory && (jump->rip_relative || jump->rm != X86_NO_BASE))
        return;
    out->target =
        jump->rm_is_memory && jump->displacement ? (uint64_t)jump->displacement : TABLE_OF_LABELS;
    for (size_t back = 1; back <= MIN(before->count, LONGEST_SETUP); back++) {
        const struct instruction *earlier = &before->items[before->count - back];
        struct x86_instruction decoded;
        if (earlier->flow != FLOW_NEXT || !x86_decode(earlier->bytes, &decoded))
            break;
        if (ends_frame(&decoded)) {
            out->target = 0;
            return;
        }
        if (!jump->rm_is_memory && adds_register_to(&decoded, jump->rm)) {
            out->target = 0; /* a table of offsets, which is one switch's own */
            break;
        }
    }
    out->flow = FLOW_TABLE_JUMP;
}

static enum flow flow_of(const struct x86_instruction *decoded)
{
    switch (decoded->opcode) {
    case 0x90:
    case 0xcc:
    case X86_TWO_BYTE + 0x1f:
        return FLOW_PADDING;
    case 0xe8:
        return FLOW_CALL;
    case 0xe9:
    case 0xeb:
        return FLOW_JUMP;
    case 0xc2:
    case 0xc3:
        return FLOW_END;
    case 0xf4:
    case X86_TWO_BYTE + 0x0b:
        return FLOW_STOP;
    default:
        return x86_is_conditional_jump(decoded) ? FLOW_BRANCH : FLOW_NEXT;
    }
}

void x86_64_append(struct instructions *list, uint64_t address, struct bytes code)
{
    struct instruction instruction = {.address = address, .bytes = {code.data, 1}};
    struct x86_instruction decoded;
    if (x86_decode(code, &decoded)) {
        instruction.bytes.size = decoded.length;
        instruction.flow = flow_of(&decoded);
        if (instruction.flow >= FLOW_CALL && instruction.flow <= FLOW_JUMP)
            instruction.target = instruction_end(&instruction) + (uint64_t)decoded.immediate;
        else if (decoded.opcode == 0xff && (decoded.reg & 7) == 4)
            read_indirect_jump(list, &decoded, &instruction);
    }
    vector_push(list, instruction);
}
