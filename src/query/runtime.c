#include "query/runtime.h"

#include "base/text.h"
#include "query/mpi.h"

/* System code does what its caller does. */
#define AS_ITS_CALLER ACTIVITY_COUNT
/* Distributions strip their runtimes. Outside their named entry points, those only wait for work.
 */
#define NAMELESS_IN_RUNTIME (ACTIVITY_COUNT + 1)

static bool is_library(const char *file_name, const char *const *stems, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (starts_with(file_name, stems[i]) && strchr(".-", file_name[strlen(stems[i])]))
            return true;
    return false;
}

static bool is_threading_runtime(const struct profile *profile, const struct profile_module *module)
{
    static const char *const stems[] = {"libgomp", "libomp", "libiomp5", "libtbb"};
    return is_library(profile_text(profile, module->name), stems, COUNT_OF(stems));
}

bool is_agent_module(const struct profile *profile, const struct profile_module *module)
{
    return starts_with(profile_text(profile, module->name), "libdwell-");
}

bool is_system_module(const struct profile *profile, const struct profile_module *module)
{
    static const char *const stems[] = {"ld",         "libc",   "libm",      "libmvec",
                                        "libpthread", "libdl",  "librt",     "libgcc_s",
                                        "libstdc++",  "libc++", "libc++abi", "libgfortran"};
    const char *name = profile_text(profile, module->name);
    return module->kind == MODULE_KERNEL || module->kind == MODULE_VDSO ||
           (strstr(name, ".so") && is_library(name, stems, COUNT_OF(stems))) ||
           is_threading_runtime(profile, module) || is_agent_module(profile, module);
}

static uint8_t classify_function(const struct view_function *function, uint8_t by_module)
{
    static const char *const runtime_waits[] = {"wait", "spin", "barrier", "yield", "pause"};
    if (equal(function->name, "pthread_spin_lock"))
        return ACTIVITY_SPIN;
    if (by_module != ACTIVITY_OVERHEAD)
        return by_module;
    if (function->kind != FUNCTION_NAMED)
        return NAMELESS_IN_RUNTIME;
    for (size_t i = 0; i < COUNT_OF(runtime_waits); i++)
        if (strcasestr(function->name, runtime_waits[i]))
            return ACTIVITY_SPIN;
    return ACTIVITY_OVERHEAD;
}

static bool opens_region(const struct view_function *function)
{
    return starts_with(function->name, "GOMP_parallel") ||
           starts_with(function->name, "GOMP_loop_end") || strstr(function->name, "_fork_call");
}

uint8_t *classify_stacks(const struct view *view)
{
    const struct profile *profile = view->profile;
    AUTO_FREE uint8_t *by_module = allocate(profile->modules.count, 1);
    for (size_t i = 0; i < profile->modules.count; i++) {
        const struct profile_module *module = &profile->modules.items[i];
        by_module[i] = is_threading_runtime(profile, module) ? ACTIVITY_OVERHEAD
                       : is_system_module(profile, module)   ? AS_ITS_CALLER
                                                             : ACTIVITY_EFFECTIVE;
    }
    AUTO_FREE uint8_t *by_function = allocate(view->functions.count, 1);
    for (size_t i = 0; i < view->functions.count; i++)
        by_function[i] = classify_function(&view->functions.items[i],
                                           by_module[view->functions.items[i].module]);

    uint8_t *activities = allocate(view->stacks.count, 1);
    for (uint32_t i = 0; i < view->stacks.count; i++) {
        uint32_t parent = view->stacks.items[i].parent;
        uint8_t own = by_function[view_leaf(view, i)->function];
        uint8_t above = parent == NONE ? ACTIVITY_EFFECTIVE : activities[parent];
        if (own == NAMELESS_IN_RUNTIME)
            own = above == ACTIVITY_OVERHEAD &&
                          !opens_region(view_function_of(view, view_leaf(view, parent)))
                      ? ACTIVITY_OVERHEAD
                      : ACTIVITY_SPIN;
        bool inherits =
            own == AS_ITS_CALLER || (own == ACTIVITY_OVERHEAD && above == ACTIVITY_SPIN);
        activities[i] = inherits ? above : own;
    }
    classify_mpi_stacks(view, activities);
    return activities;
}
