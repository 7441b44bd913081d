/*
 * What is known of one module's sampled addresses. It only ever grows, or gets better.
 * Strings are ids in `strings`, where 0 is the empty one.
 */
#pragma once

#include <pthread.h>

#include "base/intern.h"

/* From worst to best. The numbers are stored. */
enum name_source {
    NAMES_NONE,
    NAMES_FROM_BOUNDS,  /* a function with no name */
    NAMES_FROM_SYMBOLS, /* a name, and no more */
    NAMES_FROM_LINES,   /* a name and a line, but the inlined calls are in a missing file */
    NAMES_FROM_DWARF,
    NAME_SOURCE_COUNT,
};

/* All the pieces and inlined copies of a source function. */
struct named_function {
    uint32_t key;
    uint32_t name, full_name, mangled_name;
    uint32_t other_names; /* of functions that share its code */
    uint32_t file, line;
    uint64_t start; /* 0 if only inlined copies were seen */
};

/* A line of a function. */
struct named_frame {
    uint32_t function, file, line;
    uint32_t host; /* the earlier frame that this one is inlined at, or NONE */
};

struct named_address {
    uint64_t address;
    uint32_t frame;  /* the innermost; NONE with NAMES_NONE */
    uint32_t source; /* enum name_source */
};

/* A place where a file was looked for, and what came of it. */
struct search_note {
    uint32_t place, outcome;
    bool is_wrong_build;
};

struct module_names {
    pthread_mutex_t lock; /* the adding functions take it */
    char *key;
    struct intern_table strings;
    VECTOR(struct named_function) functions;
    struct map function_by_key;
    struct intern_table frames;
    VECTOR(struct named_address) addresses;
    struct map by_address;

    enum name_source best_source; /* what the files found could give */
    uint64_t address_shift;       /* where file offsets stand for addresses: what they lack */
    uint32_t binary_path, debug_path;
    uint32_t missing_part; /* a split or shared DWARF file that was not found */
    VECTOR(struct search_note) notes;
};

struct function_description {
    const char *key; /* equal for the same source function */
    const char *name, *full_name, *mangled_name, *other_names, *file;
    uint32_t line;
    uint64_t start;
    bool is_main_piece; /* then its names and start replace those of an inlined copy */
};

struct module_names *module_names_create(const char *key);
void module_names_destroy(struct module_names *names);

/* null gives 0. */
uint32_t names_add_string(struct module_names *names, const char *text);
uint32_t names_add_function(struct module_names *names,
                            const struct function_description *function);
uint32_t names_add_frame(struct module_names *names, struct named_frame frame);
/* Leaves the address alone if it is known from a better source. */
void names_set_address(struct module_names *names, struct named_address address);
/* Adds what another lookup found in the same build. */
void names_absorb(struct module_names *names, const struct module_names *other);

static inline const char *names_string(const struct module_names *names, uint32_t id)
{
    return interned(&names->strings, id);
}

static inline const struct named_frame *names_frame(const struct module_names *names, uint32_t id)
{
    return interned(&names->frames, id);
}

/* null if it has not been resolved. */
static inline const struct named_address *names_find(const struct module_names *names,
                                                     uint64_t address)
{
    uint32_t index = map_get(&names->by_address, address);
    return index == NONE ? nullptr : &names->addresses.items[index];
}
