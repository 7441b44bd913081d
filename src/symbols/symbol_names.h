/* Names and bounds for functions from symbols, stubs and unwind entries: all there is without
 * DWARF. */
#pragma once

#include "base/buffer.h"
#include "binary/jumps.h"
#include "symbols/locate.h"

struct symbol_index {
    const struct module_files *files;
    struct symbol_table table;
    struct elf_file *mini_debug_info;
    struct address_ranges unwind_entries;
    bool has_unwind_entries, is_vdso;
};

/* The contiguous code around an address. */
struct function_extent {
    struct address_range range;
    struct symbol_group symbols; /* empty if it has no name */
    bool is_unbounded;           /* it may be any number of functions */
    bool is_plt;
    const char *plt_target;
};

void symbol_index_init(struct symbol_index *index, const struct module_files *files, bool is_vdso);
void symbol_index_deinit(struct symbol_index *index);

struct function_extent symbol_index_extent(struct symbol_index *index, uint64_t address);
uint32_t symbol_index_add_function(struct symbol_index *index, const struct function_extent *extent,
                                   struct module_names *names);

/* Lists the functions other than `full_name` that the linker folded into these symbols' code. */
char *other_names_of(struct symbol_group symbols, const char *full_name, bool is_fortran);
