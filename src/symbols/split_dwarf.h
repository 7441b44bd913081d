/* Finds the rest of a unit compiled with -gsplit-dwarf, in a .dwo file or a .dwp package. */
#pragma once

#include "binary/debug_sections.h"
#include "symbols/search.h"

struct split_package {
    struct elf_file *file;
    struct debug_sections sections;
};

/* What one module's split units have in common. */
struct split_dwarf {
    struct search_plan *plan;
    const struct debug_sections *skeletons;
    const char *module_path;
    VECTOR(struct split_package) packages; /* all of its name: some may be of other builds */
};

struct split_unit {
    struct elf_file *file; /* null for a unit in a package */
    struct debug_sections sections;
    struct dwarf_handle handle;
    Dwarf_Die root;
    /* libdw is not told of the skeleton, so ranges that count from its start lack this. */
    uint64_t base_address;
};

void split_dwarf_init(struct split_dwarf *split, struct search_plan *plan,
                      const struct debug_sections *skeletons, const char *module_path);
void split_dwarf_deinit(struct split_dwarf *split);

/* The name of the unit's .dwo file; null if the unit is whole. */
const char *split_unit_name(Dwarf_Die *unit);

/* Returns false if no file has a unit with the skeleton's id. */
bool split_unit_init(struct split_unit *unit, const struct split_dwarf *split, Dwarf_Die *skeleton);
void split_unit_deinit(struct split_unit *unit);
