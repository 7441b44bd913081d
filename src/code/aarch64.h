/* The parts of `struct architecture` for AArch64. */
#pragma once

#include "code/instructions.h"

void aarch64_append(struct instructions *list, uint64_t address, struct bytes code);

[[nodiscard]] struct error *aarch64_load_disassembler(void);
void aarch64_write(struct buffer *out, const struct instruction *instruction);
enum operation aarch64_classify(const struct instruction *instruction);
