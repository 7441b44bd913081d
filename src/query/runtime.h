/* Tells the code of the system and of threading runtimes from the program's own. */
#pragma once

#include "query/view.h"

/* The kernel, the dynamic loader, and the C, C++ and Fortran run-time libraries. */
bool is_system_module(const struct profile *profile, const struct profile_module *module);
bool is_agent_module(const struct profile *profile, const struct profile_module *module);

enum activity {
    ACTIVITY_EFFECTIVE,
    ACTIVITY_SPIN,     /* waiting, with the CPU kept busy */
    ACTIVITY_OVERHEAD, /* in a threading runtime */
    ACTIVITY_COUNT,
};

/* An enum activity for each stack, for the view to keep. */
uint8_t *classify_stacks(const struct view *view);
