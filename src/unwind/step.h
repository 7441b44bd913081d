/* Applies a rule. It allocates nothing and calls nothing, so a signal handler may use it. */
#pragma once

#include "unwind/rule.h"

struct registers {
    uint64_t values[REGISTER_COUNT + 1];
};

/* The stack as it was from the stack pointer upward. */
struct stack_copy {
    uint64_t runtime_address;
    struct bytes bytes;
};

enum step_outcome {
    STEP_DONE,
    STEP_BEYOND_COPY, /* the caller's frame is not in the copy */
    STEP_IMPLAUSIBLE, /* the rule does not fit these registers */
};

/* Turns a frame's registers into its caller's. The rule must have moves. */
enum step_outcome unwind_step(const struct unwind_rule *rule, const struct stack_copy *stack,
                              struct registers *registers);
