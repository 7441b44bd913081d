#include "symbols/dwarf_scopes.h"

#include <dwarf.h>

/* Far above what compilers emit, and within a thread's stack. */
#define DEEPEST_NESTING 1000

size_t first_address_from(const uint64_t *addresses, size_t count, uint64_t address)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (addresses[middle] < address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* Gives the addresses that the DIE covers to the scope that will be added next. */
static bool claim_addresses(struct scope_walk *walk, Dwarf_Die *die, bool is_inlined)
{
    const uint64_t *addresses = walk->addresses.items;
    bool claimed = false;
    Dwarf_Addr base = 0, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        uint64_t shift = walk->base_address && !base && dwarf_hasattr(die, DW_AT_ranges)
                             ? walk->base_address
                             : 0;
        if (!(start + shift) && !is_inlined)
            continue; /* the linker discarded it */
        for (size_t i = first_address_from(addresses, walk->addresses.count, start + shift);
             i < walk->addresses.count && addresses[i] < end + shift; i++) {
            bool is_free = walk->innermost[i] == NONE;
            if (is_free == is_inlined)
                continue;
            walk->unmatched -= is_free;
            walk->innermost[i] = (uint32_t)walk->scopes.count;
            claimed = true;
        }
    }
    return claimed;
}

static void walk_children(struct scope_walk *walk, Dwarf_Die *parent, uint32_t host,
                          bool everywhere, int depth)
{
    Dwarf_Die die;
    if (depth > DEEPEST_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        switch (dwarf_tag(&die)) {
        case DW_TAG_subprogram:
            if (claim_addresses(walk, &die, false))
                walk_children(walk, &die, vector_push(&walk->scopes, {die, NONE}), everywhere,
                              depth + 1);
            else if (everywhere)
                walk_children(walk, &die, NONE, everywhere, depth + 1);
            break;
        case DW_TAG_inlined_subroutine:
            /* A call's ranges do not always cover those of the calls inlined in it. */
            if (host != NONE) {
                claim_addresses(walk, &die, true);
                walk_children(walk, &die, vector_push(&walk->scopes, {die, host}), everywhere,
                              depth + 1);
            }
            break;
        case DW_TAG_lexical_block:
        case DW_TAG_try_block:
        case DW_TAG_catch_block:
        case DW_TAG_namespace:
        case DW_TAG_module:
            walk_children(walk, &die, host, everywhere, depth + 1);
            break;
        case DW_TAG_structure_type:
        case DW_TAG_class_type:
        case DW_TAG_union_type:
        case DW_TAG_enumeration_type:
            if (everywhere)
                walk_children(walk, &die, NONE, everywhere, depth + 1);
            break;
        default:
            break;
        }
    } while ((walk->unmatched || host != NONE) && dwarf_siblingof(&die, &die) == 0);
}

void scope_walk_run(struct scope_walk *walk, Dwarf_Die *unit)
{
    walk->innermost = allocate_indexes(walk->addresses.count);
    walk->unmatched = walk->addresses.count;
    /* Types and other functions make up most of a unit, and seldom have code inside them. */
    walk_children(walk, unit, NONE, false, 0);
    if (walk->unmatched)
        walk_children(walk, unit, NONE, true, 0);
}

void scope_walk_deinit(struct scope_walk *walk)
{
    vector_deinit(&walk->scopes);
    free(walk->innermost);
}
