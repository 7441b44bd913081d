/* Which function, and which inlined calls, hold each address: one walk over a unit's DIEs. */
#pragma once

#include <elfutils/libdw.h>

#include "base/vector.h"

struct code_scope {
    Dwarf_Die die;
    uint32_t host; /* the scope that it is inlined into; NONE for a function */
};

struct scope_walk {
    struct {
        const uint64_t *items;
        size_t count;
    } addresses;           /* sorted */
    uint64_t base_address; /* see struct split_unit */

    VECTOR(struct code_scope) scopes; /* hosts first */
    uint32_t *innermost;              /* by address; NONE where no function holds it */
    size_t unmatched;
};

/* Fills the second half of the walk from the first. */
void scope_walk_run(struct scope_walk *walk, Dwarf_Die *unit);
void scope_walk_deinit(struct scope_walk *walk);

/* The index of the first address at or after `address`. */
size_t first_address_from(const uint64_t *addresses, size_t count, uint64_t address);
