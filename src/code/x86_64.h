/* The parts of `struct architecture` for x86-64. */
#pragma once

#include "code/instructions.h"

void x86_64_append(struct instructions *list, uint64_t address, struct bytes code);

[[nodiscard]] struct error *x86_64_load_disassembler(void);
/* In Intel's syntax. */
void x86_64_write(struct buffer *out, const struct instruction *instruction);
enum operation x86_64_classify(const struct instruction *instruction);
