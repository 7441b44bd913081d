/* Whose code a module holds. Viewers colour by it. */
#pragma once

#include "query/runtime.h"

enum origin {
    ORIGIN_PROGRAM,
    ORIGIN_SYSTEM,
    ORIGIN_KERNEL,
    ORIGIN_UNKNOWN,
    ORIGIN_COUNT,
};

static inline enum origin origin_of(const struct profile *profile, uint32_t module_id)
{
    const struct profile_module *module = &profile->modules.items[module_id];
    return module->kind == MODULE_UNKNOWN      ? ORIGIN_UNKNOWN
           : module->kind == MODULE_KERNEL     ? ORIGIN_KERNEL
           : is_system_module(profile, module) ? ORIGIN_SYSTEM
                                               : ORIGIN_PROGRAM;
}
