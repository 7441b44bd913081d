/* What the machine code says where there are no unwind tables. One file per architecture. */
#pragma once

#include "binary/elf_file.h"
#include "unwind/rule.h"

/* Follows the instructions from the address to a return. If none is reached, the draft is left
 * alone. */
bool code_draft_rule(const struct elf_file *file, uint64_t address, bool is_return,
                     struct rule_draft *draft);

/* For a function that never returns: finds its start, and follows it to the address. */
bool code_draft_rule_from_start(const struct elf_file *file, uint64_t address,
                                struct rule_draft *draft);

/* Replaces the draft where the instructions at the address know better than any table. */
void code_correct_rule(const struct elf_file *file, uint64_t address, bool is_return,
                       struct rule_draft *draft);

/* The rule for code that keeps a frame pointer. */
void code_draft_frame_pointer_rule(struct rule_draft *draft);

/* Whether a call instruction ends at the address. */
bool code_follows_call(const struct elf_file *file, uint64_t address);
