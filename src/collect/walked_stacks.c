#include "collect/walked_stacks.h"

#include "collect/modules.h"

void agent_walk_teach(struct agent_walk *walk, const struct mapping *mapping, uint64_t address,
                      const struct unwind_rule *rule)
{
    uint64_t runtime_address = address + mapping->bias;
    if ((rule->kind != RULE_TABLE && rule->kind != RULE_OUTERMOST && rule->kind != RULE_PLANTED) ||
        wire_range_holds(walk->last_taught, walk->pid, runtime_address))
        return;
    const struct wire_rule *known = wire_rule_for(walk->rules, walk->pid, runtime_address);
    if (known) {
        walk->last_taught = known->range;
        return;
    }
    struct wire_rule taught = {.range = {runtime_address, 1, walk->pid}, .key = (uint64_t)rule};
    struct table_row row;
    if (rule->move_count) {
        if (!rule_source_find_row(&mapping->module->rules, address, &row) ||
            row.size > sizeof taught.words)
            return;
        memcpy(taught.words, row.rule, row.size);
        taught.range.runtime_start = row.start + mapping->bias;
        taught.range.size = (uint32_t)(row.end - row.start);
    }
    taught.checksum = wire_rule_checksum(&taught);
    size_t place = walk->rules->count % WIRE_MOST_RULES;
    walk->rules->rules[place] = taught;
    walk->rules->ranges[place] = walk->last_taught = taught.range;
    walk->rules->count++;
}

enum step_outcome agent_walk_step(struct agent_walk *walk, const struct unwind_rule *rule,
                                  struct registers *registers)
{
    struct wire_step step;
    cursor_read(&walk->steps, &step, sizeof step);
    /* Other code has come to that address since it was taught. */
    if (walk->steps.overrun || step.key != (uint64_t)rule) {
        walk->rules->count = 0;
        return STEP_IMPLAUSIBLE;
    }
    registers->values[REGISTER_PC] = step.pc;
    registers->values[REGISTER_SP] = step.sp;
    return STEP_DONE;
}
