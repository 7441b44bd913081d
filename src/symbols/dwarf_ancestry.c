#include "symbols/dwarf_ancestry.h"

static const struct child_list *children_of(struct ancestry *ancestry, Dwarf_Die *parent)
{
    uint32_t *index = map_slot(&ancestry->list_by_parent, (uintptr_t)parent->addr);
    if (*index == NONE) {
        struct child_list children = {};
        Dwarf_Die child;
        for (int status = dwarf_child(parent, &child); status == 0;
             status = dwarf_siblingof(&child, &child))
            vector_push(&children, {child.addr});
        *index = vector_push(&ancestry->lists, children);
    }
    return &ancestry->lists.items[*index];
}

/* DIEs are stored in depth-first order, so the way down is the last child at or before the DIE. */
bool ancestry_parent(struct ancestry *ancestry, Dwarf_Die *die, Dwarf_Die *parent)
{
    if (!dwarf_diecu(die, parent, nullptr, nullptr))
        return false;
    for (bool is_top = true;; is_top = false) {
        const struct child_list *children = children_of(ancestry, parent);
        size_t before = vector_count_up_to(children, place, die->addr);
        if (!before)
            return false;
        void *place = children->items[before - 1].place;
        if (place == die->addr)
            return !is_top;
        if (!dwarf_die_addr_die(dwarf_cu_getdwarf(die->cu), place, parent))
            return false;
    }
}

void ancestry_deinit(struct ancestry *ancestry)
{
    vector_for (list, &ancestry->lists)
        vector_deinit(list);
    vector_deinit(&ancestry->lists);
    map_deinit(&ancestry->list_by_parent);
}
