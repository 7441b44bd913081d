#include "unwind/step.h"

#include <dwarf.h>

#define EXPRESSION_DEPTH 16

static inline bool load(const struct stack_copy *stack, uint64_t runtime_address, uint64_t *out)
{
    uint64_t offset = runtime_address - stack->runtime_address;
    if (offset >= stack->bytes.size || stack->bytes.size - offset < sizeof *out)
        return false;
    __builtin_memcpy(out, stack->bytes.data + offset, sizeof *out);
    return true;
}

static bool apply_binary(uint32_t code, uint64_t *left, uint64_t right)
{
    switch (code) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_or:
        *left |= right;
        return true;
    case DW_OP_shl:
        *left = right < 64 ? *left << right : 0;
        return true;
    case DW_OP_shr:
        *left = right < 64 ? *left >> right : 0;
        return true;
    case DW_OP_ge:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    case DW_OP_lt:
        *left = (int64_t)*left < (int64_t)right;
        return true;
    case DW_OP_drop:
        return true;
    default:
        return false;
    }
}

static enum step_outcome evaluate(const struct unwind_operation *operation,
                                  const struct stack_copy *stack, const struct registers *registers,
                                  uint64_t *out)
{
    uint64_t values[EXPRESSION_DEPTH];
    size_t depth = 0;
    for (; operation->code; operation++) {
        if (operation->code == DW_OP_bregx || operation->code == DW_OP_consts) {
            if (depth == EXPRESSION_DEPTH)
                return STEP_IMPLAUSIBLE;
            uint64_t base = operation->code == DW_OP_bregx ? registers->values[operation->base] : 0;
            values[depth++] = base + (uint64_t)operation->operand;
        } else if (depth && operation->code == DW_OP_plus_uconst) {
            values[depth - 1] += (uint64_t)operation->operand;
        } else if (depth && operation->code == DW_OP_deref) {
            if (!load(stack, values[depth - 1], &values[depth - 1]))
                return STEP_BEYOND_COPY;
        } else if (depth >= 2 &&
                   apply_binary(operation->code, &values[depth - 2], values[depth - 1])) {
            depth--;
        } else {
            return STEP_IMPLAUSIBLE;
        }
    }
    if (!depth)
        return STEP_IMPLAUSIBLE;
    *out = values[depth - 1];
    return STEP_DONE;
}

static inline enum step_outcome compute(const struct unwind_rule *rule,
                                        const struct unwind_move *move,
                                        const struct stack_copy *stack,
                                        const struct registers *registers, uint64_t *out)
{
    uint64_t value = registers->values[move->base] + (uint64_t)move->offset;
    if (move->is_expression) {
        enum step_outcome outcome =
            evaluate(rule_operations(rule) + move->offset, stack, registers, &value);
        if (outcome != STEP_DONE)
            return outcome;
    }
    if (move->loads)
        return load(stack, value, out) ? STEP_DONE : STEP_BEYOND_COPY;
    *out = value;
    return STEP_DONE;
}

/* A register whose slot is not in the copy keeps its value. In an epilogue the tables still give
   the slot of one that is already popped: the slot is below the copy, and the value is right. */

static inline enum step_outcome restore_from_slots(const struct unwind_rule *rule,
                                                   const struct stack_copy *stack, uint64_t *values)
{
    uint64_t cfa = values[REGISTER_CFA];
    if (!load(stack, cfa + (uint64_t)rule->moves[1].offset, &values[REGISTER_PC]))
        return STEP_BEYOND_COPY;
    for (uint32_t i = 2; i < rule->move_count; i++)
        load(stack, cfa + (uint64_t)rule->moves[i].offset, &values[rule->moves[i].target]);
    values[REGISTER_SP] = cfa;
    return STEP_DONE;
}

static enum step_outcome restore_in_general(const struct unwind_rule *rule,
                                            const struct stack_copy *stack,
                                            struct registers *registers)
{
    uint64_t *values = registers->values;
    uint64_t restored[RULE_MOST_MOVES];
    for (uint32_t i = 1; i < rule->move_count; i++) {
        const struct unwind_move *move = &rule->moves[i];
        restored[i] = values[move->target];
        enum step_outcome outcome = compute(rule, move, stack, registers, &restored[i]);
        if (outcome != STEP_DONE && move->target == REGISTER_PC)
            return outcome;
    }
    values[REGISTER_SP] = values[REGISTER_CFA];
    for (uint32_t i = 1; i < rule->move_count; i++)
        values[rule->moves[i].target] = restored[i];
    return STEP_DONE;
}

/* The frame pointer points at the slot where this frame saved its caller's. */
static bool recover_stack_pointer(const struct unwind_rule *rule, uint64_t *values)
{
    const struct unwind_move *cfa = rule->moves, *end = cfa + rule->move_count;
    if (!cfa->is_expression && cfa->base != REGISTER_SP)
        return true;
    for (const struct unwind_move *move = cfa + 2; move < end; move++) {
        if (move->target != REGISTER_FP || !move->loads || move->is_expression || cfa->loads ||
            cfa->is_expression)
            continue;
        uint64_t lower_bound = values[REGISTER_SP] - SP_IS_LOWER_BOUND;
        values[REGISTER_SP] = values[REGISTER_FP] - (uint64_t)move->offset -
                              (move->base == REGISTER_CFA ? (uint64_t)cfa->offset : 0);
        return values[REGISTER_SP] >= lower_bound;
    }
    return false;
}

enum step_outcome unwind_step(const struct unwind_rule *rule, const struct stack_copy *stack,
                              struct registers *registers)
{
    uint64_t *values = registers->values;
    if ((values[REGISTER_SP] & SP_IS_LOWER_BOUND) && !recover_stack_pointer(rule, values))
        return STEP_IMPLAUSIBLE;
    uint64_t old_sp = values[REGISTER_SP], old_pc = values[REGISTER_PC];
    enum step_outcome outcome = compute(rule, rule->moves, stack, registers, &values[REGISTER_CFA]);
    if (outcome != STEP_DONE)
        return outcome;
    outcome = rule->has_only_slots ? restore_from_slots(rule, stack, values)
                                   : restore_in_general(rule, stack, registers);
    if (outcome != STEP_DONE)
        return values[REGISTER_CFA] < old_sp ? STEP_IMPLAUSIBLE : outcome;
    values[REGISTER_PC] = plain_code_address(values[REGISTER_PC]);

    /* A handler may run on another stack. Equal is fine: the return may be in a register. */
    bool climbed = values[REGISTER_SP] > old_sp ||
                   (values[REGISTER_SP] == old_sp && values[REGISTER_PC] != old_pc);
    return climbed || rule->kind == RULE_SIGNAL ? STEP_DONE : STEP_IMPLAUSIBLE;
}
