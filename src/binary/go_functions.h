/* Go programs keep a table of their functions for their own use, even when stripped. */
#pragma once

#include "binary/symbol_table.h"

static inline bool is_go_program(const struct elf_file *file)
{
    return elf_file_section(file, ".go.buildinfo");
}

/* Reads the table of Go 1.18 and later. */
void symbol_table_add_go_functions(struct symbol_table *table, const struct elf_file *file);
