#include "agent/walk.h"

#include "agent/arch.h"
#include "agent/mailbox.h"
#include "unwind/step.h"

static bool fetch_rule(struct wire_rule *own, uint32_t pid, uint64_t address)
{
    const struct wire_rule *shared = wire_rule_for(&wire->rules, pid, address);
    if (!shared)
        return false;
    copy_bytes(own, (uint64_t)shared, sizeof *own);
    return own->checksum == wire_rule_checksum(own) && wire_range_holds(own->range, pid, address);
}

size_t walk_stack(const struct sampled_thread *thread, const uint64_t *first_registers,
                  struct wire_step *steps, size_t most)
{
    /* Zeroing these two would be a call into the C library. */
    struct registers registers;
    struct wire_rule taught;
    taught.range = (struct wire_range){};
    uint64_t *values = registers.values, bottom = first_registers[REGISTER_SP];
    copy_bytes(values, (uint64_t)first_registers, REGISTER_COUNT * sizeof *values);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    struct stack_copy stack = {bottom, {(const uint8_t *)bottom, thread->stack_top - bottom}};
    for (size_t count = 0;; count++) {
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): copy_bytes set it
        uint64_t address = values[REGISTER_PC] - (count > 0);
        if (!values[REGISTER_PC])
            return count;
        if (!wire_range_holds(taught.range, thread->ids.pid, address) &&
            !fetch_rule(&taught, thread->ids.pid, address))
            return 0;
        if (!taught.rule.move_count)
            return count;
        if (count == most || unwind_step(&taught.rule, &stack, &registers) != STEP_DONE)
            return 0;
        if (steps)
            steps[count] = (struct wire_step){taught.key, values[REGISTER_PC], values[REGISTER_SP]};
    }
}
