/* A DIE's enclosing DIEs, which DWARF does not link to. Zeroed is empty. */
#pragma once

#include <elfutils/libdw.h>

#include "base/map.h"
#include "base/vector.h"

struct child_die {
    void *place;
};

struct child_list {
    struct child_die *items;
    size_t count, capacity;
};

/* Remembers the children of each DIE that it has passed through. */
struct ancestry {
    struct map list_by_parent;
    VECTOR(struct child_list) lists;
};

/* Returns false at the top of a unit. */
bool ancestry_parent(struct ancestry *ancestry, Dwarf_Die *die, Dwarf_Die *parent);
void ancestry_deinit(struct ancestry *ancestry);
