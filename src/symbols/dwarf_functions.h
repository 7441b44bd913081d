/* Names the function that a DIE is a copy or a piece of. */
#pragma once

#include "binary/symbol_table.h"
#include "symbols/dwarf_ancestry.h"
#include "symbols/names.h"

struct function_namer {
    struct module_names *names;
    /* The path of a file by its number in the unit; the caller frees it. null if unknown. */
    char *(*file_path)(void *context, Dwarf_CU *unit, uint64_t number);
    void *context;
    int language;

    struct ancestry ancestry;
    struct map function_by_origin;
};

/*
 * `symbols` are those of the function's code, and none for an inlined copy.
 * Gives NONE if DWARF has no name for it.
 */
uint32_t function_namer_add(struct function_namer *namer, Dwarf_Die *die,
                            struct symbol_group symbols);
/* Forgets the DIEs seen so far, as is needed before their file is closed. */
void function_namer_reset(struct function_namer *namer);
