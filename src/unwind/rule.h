/* How to get from one frame to its caller, in a form that needs no library to apply. */
#pragma once

#include "base/common.h"

#if defined(__x86_64__)
#include "unwind/x86_64.h"
#elif defined(__aarch64__)
#include "unwind/aarch64.h"
#else
#error "Dwell cannot unwind stacks on this architecture."
#endif

/* The canonical frame address, which moves treat as one more register. */
#define REGISTER_CFA REGISTER_COUNT

#define RULE_MOST_MOVES (REGISTER_COUNT + 1)
#define RULE_MOST_OPERATIONS 64

enum rule_kind {
    RULE_UNKNOWN,       /* nothing says where the caller is */
    RULE_OUTERMOST,     /* there is no caller */
    RULE_TABLE,         /* from the call frame information */
    RULE_SIGNAL,        /* the same, and the "caller" was interrupted rather than calling */
    RULE_FROM_CODE,     /* from reading the instructions; the outcome needs checking */
    RULE_AFTER_CLONE,   /* the same, but outermost in the new thread */
    RULE_FRAME_POINTER, /* assumed; the outcome needs checking */
    RULE_PLANTED,       /* outermost: a return address placed at the start of the next function */
};

/* target = base + offset, or the stack word there. */
struct unwind_move {
    uint8_t target, base;
    bool loads;
    bool is_expression; /* then `offset` is the index of its first operation */
    int32_t offset;
};

/* One step of a DWARF expression. Code 0 ends the expression. */
struct unwind_operation {
    int64_t operand;
    uint32_t code, base;
};

/* The first move gives the CFA, and the second the caller's PC. The operations follow the last. */
struct unwind_rule {
    uint16_t kind;
    uint16_t has_only_slots; /* every move but the first loads from the CFA plus a constant */
    uint32_t move_count;
    struct unwind_move moves[];
};

static inline const struct unwind_operation *rule_operations(const struct unwind_rule *rule)
{
    return (const struct unwind_operation *)(rule->moves + rule->move_count);
}

/* A rule under construction. */
struct rule_draft {
    uint32_t kind, move_count, operation_count;
    uint64_t row_start, row_end; /* from a table: no other addresses share its row */
    struct unwind_move moves[RULE_MOST_MOVES];
    struct unwind_operation operations[RULE_MOST_OPERATIONS];
};

static inline void rule_draft_add(struct rule_draft *draft, struct unwind_move move)
{
    draft->moves[draft->move_count++] = move;
}
