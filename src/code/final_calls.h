/* Calls that never return. Running on past one would make loops that are not there. */
#pragma once

#include "code/instructions.h"

/* Adds, as keys, the addresses of the functions that the module's stored code shows to be such. */
void find_final_targets(const struct architecture *architecture, const struct module_code *code,
                        struct map *targets);
/* Turns the calls of those functions into FLOW_STOP. */
void mark_final_calls(struct instructions *list, const struct map *targets);
