#include "unwind/cfi.h"

#include <dwarf.h>

#include "base/memory.h"

/* Reduces the many ways to push a register or a constant to one each. */
static struct unwind_operation normalize(const Dwarf_Op *op)
{
    int64_t number = (int64_t)op->number;
    if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
        return (struct unwind_operation){number, DW_OP_bregx, op->atom - DW_OP_breg0};
    if (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31)
        return (struct unwind_operation){0, DW_OP_bregx, op->atom - DW_OP_reg0};
    if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
        return (struct unwind_operation){op->atom - DW_OP_lit0, DW_OP_consts, 0};
    if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
        return (struct unwind_operation){number, DW_OP_consts, 0};
    switch (op->atom) {
    case DW_OP_bregx:
        return (struct unwind_operation){(int64_t)op->number2, DW_OP_bregx, (uint32_t)op->number};
    case DW_OP_regx:
        return (struct unwind_operation){0, DW_OP_bregx, (uint32_t)op->number};
    case DW_OP_call_frame_cfa:
        return (struct unwind_operation){0, DW_OP_bregx, REGISTER_CFA};
    default:
        return (struct unwind_operation){number, op->atom, 0};
    }
}

static bool names_register(const Dwarf_Op *op)
{
    return op->atom == DW_OP_regx || (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31);
}

static bool add_move(struct rule_draft *draft, uint8_t target, const Dwarf_Op *ops, size_t count)
{
    struct unwind_move move = {.target = target};
    if (count && ops[count - 1].atom == DW_OP_stack_value)
        count--;
    else
        move.loads = count && target != REGISTER_CFA && !names_register(&ops[count - 1]);
    if (!count || count >= RULE_MOST_OPERATIONS - draft->operation_count)
        return false;

    struct unwind_operation *operations = draft->operations + draft->operation_count;
    for (size_t i = 0; i < count; i++) {
        operations[i] = normalize(&ops[i]);
        if (operations[i].base > REGISTER_CFA)
            return false;
    }

    /* Nearly every rule is a register plus a constant. libdw puts the CFA before an expression. */
    const struct unwind_operation *last = &operations[count - 1], *base = nullptr;
    if (count <= 2 && last->code == DW_OP_bregx)
        base = last;
    else if (count == 2 && ops[0].atom == DW_OP_call_frame_cfa && last->code == DW_OP_plus_uconst)
        base = operations;
    if (base && last->operand == (int32_t)last->operand) {
        move.base = (uint8_t)base->base;
        move.offset = (int32_t)last->operand;
    } else {
        move.is_expression = true;
        move.offset = (int32_t)draft->operation_count;
        operations[count] = (struct unwind_operation){};
        draft->operation_count += (uint32_t)count + 1;
    }
    bool changes_nothing = target == REGISTER_SP && move.base == REGISTER_CFA && !move.offset &&
                           !move.loads && !move.is_expression;
    if (!changes_nothing)
        rule_draft_add(draft, move);
    return true;
}

static enum rule_kind translate(Dwarf_Frame *frame, struct rule_draft *draft)
{
    bool is_signal;
    int return_column = dwarf_frame_info(frame, &draft->row_start, &draft->row_end, &is_signal);
    Dwarf_Op storage[3], *ops;
    size_t count;
    if (dwarf_frame_cfa(frame, &ops, &count) != 0 || !add_move(draft, REGISTER_CFA, ops, count))
        return RULE_UNKNOWN;

    if (dwarf_frame_register(frame, return_column, storage, &ops, &count) != 0)
        return RULE_UNKNOWN;
    if (!count && ops)
        return RULE_OUTERMOST;
    /* A link register that was never saved still holds the return address. */
    if (!count && return_column >= 0 && return_column < REGISTER_PC)
        rule_draft_add(draft,
                       (struct unwind_move){.target = REGISTER_PC, .base = (uint8_t)return_column});
    else if (!add_move(draft, REGISTER_PC, ops, count))
        return RULE_UNKNOWN;

    /* A register with no rule keeps its value: hand-written code relies on that for any of them. */
    for (uint8_t number = 0; number < (uint8_t)REGISTER_COUNT; number++)
        if (number != REGISTER_PC &&
            dwarf_frame_register(frame, number, storage, &ops, &count) == 0 && count)
            add_move(draft, number, ops, count);
    return is_signal ? RULE_SIGNAL : RULE_TABLE;
}

bool cfi_draft_rule(Dwarf_CFI *table, uint64_t address, struct rule_draft *draft)
{
    AUTO_FREE Dwarf_Frame *frame = nullptr;
    if (!table || dwarf_cfi_addrframe(table, address, &frame) != 0)
        return false;
    draft->move_count = draft->operation_count = 0;
    draft->kind = translate(frame, draft);
    return true;
}
