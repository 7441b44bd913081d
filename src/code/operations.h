/* Whether the work at a sampled address is scalar or vector. */
#pragma once

#include "code/flow_graph.h"

/*
 * Appends, for each instruction of the block, what a sample there stands for: never
 * OPERATION_OTHER. The architecture's disassembler must be loaded.
 */
void sampled_operations(const struct architecture *architecture, const struct flow_graph *graph,
                        uint32_t block, struct buffer *operations);
