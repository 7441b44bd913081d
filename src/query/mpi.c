#include "query/mpi.h"

#include <ctype.h>

#include "base/text.h"
#include "query/runtime.h"

/* The lists end with null. */
static bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !starts_with(text, *prefixes))
        prefixes++;
    return *prefixes;
}

static bool holds_any(const char *text, const char *const *parts)
{
    while (*parts && !strcasestr(text, *parts))
        parts++;
    return *parts;
}

/* Network libraries are left out: they count as MPI only where MPI calls them. */
static bool is_mpi_library(const char *name)
{
    static const char *const prefixes[] = {"libmpi.",   "libmpi_",     "libmpich",    "libmpifort",
                                           "libmpicxx", "libopen-pal", "libopen-rte", "libmca_",
                                           "mca_",      "libpmix",     nullptr};
    return starts_with_any(name, prefixes) && strstr(name, ".so");
}

/* A program may name its own functions MPI_..., but only MPI has the profiling names. */
static bool is_linked_in(const struct view_function *function)
{
    return (starts_with(function->name, "PMPI_") && !strchr(function->name, '@')) ||
           strstr(function->other_names, "PMPI_");
}

static char *standard_spelling(const char *name)
{
    /* Open MPI's MPI_Finalize leaves by a jump, and its Fortran bindings have names of their own.
     */
    name = equal(name, "ompi_mpi_finalize") ? "MPI_Finalize" : name;
    name += starts_with(name, "ompi_") && ends_with(name, "_f") ? 1 : tolower(*name) == 'p';
    if (strncasecmp(name, "mpi_", 4) != 0 || !isalpha((uint8_t)name[4]))
        return nullptr;
    char *call = string_format("MPI_%s", name + 4);
    for (char *at = call + 4; *at; at++)
        *at = (char)(at == call + 4 ? toupper(*at) : tolower(*at));
    static const char *const suffixes[] = {"_", "_", "_f", "_f08", "_f08ts"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (ends_with(call, suffixes[i]))
            call[strlen(call) - strlen(suffixes[i])] = '\0';
    return call;
}

char *mpi_call_name(const struct view_function *function)
{
    char *call = standard_spelling(function->name);
    CLEANUP(string_vector_deinit) string_vector others = text_split(function->other_names, ";");
    vector_for (other, &others)
        call = call ?: standard_spelling(*other);
    return call;
}

uint32_t *find_mpi_entries(const struct view *view)
{
    const struct profile *profile = view->profile;
    AUTO_FREE bool *is_library = allocate(profile->modules.count, sizeof *is_library);
    for (size_t i = 0; i < profile->modules.count; i++)
        is_library[i] = is_mpi_library(profile_text(profile, profile->modules.items[i].name));
    AUTO_FREE bool *is_mpi = allocate(view->functions.count, sizeof *is_mpi);
    bool has_any = false;
    vector_for (function, &view->functions)
        has_any |= is_mpi[function - view->functions.items] =
            is_library[function->module] || is_linked_in(function);
    if (!has_any)
        return nullptr;
    uint32_t *entries = allocate_indexes(view->stacks.count);
    for (uint32_t i = 0; i < view->stacks.count; i++) {
        uint32_t parent = view->stacks.items[i].parent;
        entries[i] = parent != NONE && entries[parent] != NONE ? entries[parent]
                     : is_mpi[view_leaf(view, i)->function]    ? i
                                                               : NONE;
    }
    return entries;
}

/* Whether the call returns only when another rank has done its part, or is made to ask that. */
static bool waits_for_others(const char *call)
{
    static const char *const prefixes[] = {
        "Wait",     "Test",         "Probe",      "Iprobe",      "Mprobe",     "Improbe",
        "Recv",     "Mrecv",        "Send",       "Ssend",       "Rsend",      "Barrier",
        "Bcast",    "Gather",       "Scatter",    "Allgather",   "Alltoall",   "Allreduce",
        "Reduce",   "Scan",         "Exscan",     "Neighbor_",   "Win_fence",  "Win_wait",
        "Win_test", "Win_complete", "Win_flush",  "Win_lock",    "Win_unlock", "Win_create",
        "Win_free", "Comm_dup",     "Comm_split", "Comm_create", "Finalize",   nullptr};
    return starts_with_any(call + strlen("MPI_"), prefixes) && !ends_with(call, "_init") &&
           !equal(call, "MPI_Reduce_local") && !equal(call, "MPI_Finalized");
}

enum role {
    ROLE_UNKNOWN,
    ROLE_NONE,
    ROLE_WAITS,
    ROLE_MOVES_DATA,
};

static enum role role_in_mpi(const struct view_function *function)
{
    static const char *const movers[] = {"memcpy",    "memmove",        "process_vm_", "_pack",
                                         "_unpack",   "convertor_",     "ompi_op_",    "MPIR_SUM",
                                         "Localcopy", "_copy_content_", "Typerep_",    nullptr};
    static const char *const pollers[] = {"progress", "_poll", "_wait", nullptr};
    AUTO_FREE char *call = mpi_call_name(function);
    if (call)
        return waits_for_others(call) ? ROLE_WAITS : ROLE_NONE;
    return holds_any(function->name, movers)    ? ROLE_MOVES_DATA
           : holds_any(function->name, pollers) ? ROLE_WAITS
                                                : ROLE_NONE;
}

/* A wait lasts into all that it calls, but for the copying and reducing that it does meanwhile. */
void classify_mpi_stacks(const struct view *view, uint8_t *activities)
{
    AUTO_FREE uint32_t *entries = find_mpi_entries(view);
    if (!entries)
        return;
    AUTO_FREE uint8_t *by_function = allocate(view->functions.count, 1);
    AUTO_FREE uint8_t *by_stack = allocate(view->stacks.count, 1);
    for (uint32_t i = 0; i < view->stacks.count; i++) {
        if (entries[i] == NONE)
            continue;
        uint32_t function = view_leaf(view, i)->function;
        if (by_function[function] == ROLE_UNKNOWN)
            by_function[function] = role_in_mpi(&view->functions.items[function]);
        uint8_t above = entries[i] == i ? ROLE_NONE : by_stack[view->stacks.items[i].parent];
        by_stack[i] = MAX(above, by_function[function]);
        activities[i] = by_stack[i] == ROLE_WAITS ? ACTIVITY_SPIN : ACTIVITY_OVERHEAD;
    }
}
