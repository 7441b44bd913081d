/* The code symbols of a module, gathered from any number of files. Zeroed is empty. */
#pragma once

#include "base/map.h"
#include "binary/elf_file.h"

struct symbol {
    uint64_t address, size;
    const char *name;  /* in its file, which must outlive the table */
    const char *scope; /* the source file of a local symbol, as the table names it; or null */
    bool is_local;
};

struct symbol_list {
    struct symbol *items;
    size_t count, capacity;
};

struct symbol_table {
    struct symbol_list sized, sizeless; /* by address */
    struct map by_name;
    bool has_locals; /* more than the exports */
    bool uses_fortran;
};

/* The symbols that start at one address. */
struct symbol_group {
    const struct symbol *items;
    size_t count;
};

void symbol_table_add_file(struct symbol_table *table, const struct elf_file *file);
/* Call it after the last file, and before the first lookup. */
void symbol_table_sort(struct symbol_table *table);
void symbol_table_deinit(struct symbol_table *table);

/* The innermost symbols whose size covers the address; empty if there are none. */
struct symbol_group symbols_covering(const struct symbol_table *table, uint64_t address);
/* The last symbols of the list at or before the address. */
struct symbol_group symbols_before(const struct symbol_list *list, uint64_t address);
/* The name that a programmer would know: public, and with the fewest underscores. */
const struct symbol *symbol_group_best(struct symbol_group group);

/* The symbol of that name which code in `scope` would mean, or null. Not for several threads. */
const struct symbol *symbol_table_named(struct symbol_table *table, const char *name,
                                        const char *scope);
