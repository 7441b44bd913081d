/* Follows the calling thread's own stack, in place. It is safe in a signal handler. */
#pragma once

#include "agent/snapshot.h"

/*
 * Gives the number of steps to the outermost frame, and stores them unless `steps` is null.
 * Gives 0 if a rule is lacking, or there are more than `most`.
 */
size_t walk_stack(const struct sampled_thread *thread, const uint64_t *first_registers,
                  struct wire_step *steps, size_t most);
