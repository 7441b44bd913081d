/*
 * The unwind rules that the collector has taught the agent, so that it can walk a stack that is too
 * large to copy. Only the collector writes them.
 */
#pragma once

#include <stdatomic.h>

#include "base/common.h"
#include "unwind/rule.h"

#define WIRE_MOST_RULES 2048
#define WIRE_RULE_WORDS 28

struct wire_range {
    uint64_t runtime_start;
    uint32_t size, pid;
};

struct wire_rule {
    uint64_t checksum; /* a reader may find it half written */
    struct wire_range range;
    uint64_t key; /* the collector's name for it */
    union {
        uint64_t words[WIRE_RULE_WORDS];
        struct unwind_rule rule;
    };
};

struct wire_rules {
    _Atomic uint32_t count; /* the oldest make room */
    struct wire_range ranges[WIRE_MOST_RULES];
    struct wire_rule rules[WIRE_MOST_RULES];
};

/* From a frame to its caller. The collector checks that the rule is still the one for that code. */
struct wire_step {
    uint64_t key, pc, sp;
};

static inline bool wire_range_holds(struct wire_range range, uint32_t pid, uint64_t address)
{
    return address - range.runtime_start < range.size && range.pid == pid;
}

static inline uint64_t wire_rule_checksum(const struct wire_rule *taught)
{
    uint64_t sum = taught->range.runtime_start + taught->range.size + taught->key + 1;
    for (size_t i = 0; i < WIRE_RULE_WORDS; i++)
        sum = (sum ^ sum >> 29 ^ taught->words[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return sum;
}

/* null if none has been taught. */
static inline const struct wire_rule *wire_rule_for(const struct wire_rules *rules, uint32_t pid,
                                                    uint64_t address)
{
    for (uint32_t i = 0, count = MIN(rules->count, WIRE_MOST_RULES); i < count; i++)
        if (wire_range_holds(rules->ranges[i], pid, address))
            return &rules->rules[i];
    return nullptr;
}
