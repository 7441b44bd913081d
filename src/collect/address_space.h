/* The executable mappings of one process, as of the last event applied. Zeroed is empty. */
#pragma once

#include "base/vector.h"

struct module;

struct mapping {
    uint64_t runtime_start, runtime_end;
    uint64_t bias; /* a runtime address minus this is the address in the module */
    struct module *module;
    /* The file that anonymous memory has covered, and that it may be a copy of; or null. */
    struct module *replaced;
    uint64_t replaced_bias;
};

struct address_space {
    struct mapping *items; /* sorted, and disjoint */
    size_t count, capacity;
};

/* The new mapping replaces whatever it overlaps. */
void address_space_insert(struct address_space *space, struct mapping mapping);
void address_space_copy(struct address_space *to, const struct address_space *from);

static inline bool mapping_holds(const struct mapping *mapping, uint64_t runtime_address)
{
    return runtime_address >= mapping->runtime_start && runtime_address < mapping->runtime_end;
}

/* null if no code is mapped there. */
static inline const struct mapping *address_space_find(const struct address_space *space,
                                                       uint64_t runtime_address)
{
    size_t before = vector_count_up_to(space, runtime_start, runtime_address);
    return before && mapping_holds(&space->items[before - 1], runtime_address)
               ? &space->items[before - 1]
               : nullptr;
}
