/* The collector's part in the agent's walks: it teaches the rules, and checks each step. */
#pragma once

#include "agent/wire_rules.h"
#include "base/cursor.h"
#include "collect/address_space.h"
#include "unwind/step.h"

/* Zeroed, there is no walk. */
struct agent_walk {
    struct wire_rules *rules;
    uint32_t pid;
    bool was_made; /* otherwise it lacked a rule */
    struct cursor steps;
    struct wire_range last_taught;
};

/* `rule` is the one for that address of the mapping's file. */
void agent_walk_teach(struct agent_walk *walk, const struct mapping *mapping, uint64_t address,
                      const struct unwind_rule *rule);
/* As unwind_step, for the PC and the stack pointer alone. */
enum step_outcome agent_walk_step(struct agent_walk *walk, const struct unwind_rule *rule,
                                  struct registers *registers);
