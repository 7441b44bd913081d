/* Where code only passes control on: stubs and branches. For x86-64 and AArch64. */
#pragma once

#include "binary/symbol_table.h"
#include "binary/unwind_entries.h"

struct plt_entry {
    struct address_range range;
    const char *target; /* null for the table's head, which calls the dynamic loader */
};

/* Returns false if the address is not in a procedure linkage table. */
bool plt_entry_at(const struct elf_file *file, const struct symbol_table *symbols, uint64_t address,
                  struct plt_entry *entry);

/* Where the function at `address` goes if it is nothing but a jump; else 0. */
uint64_t stub_target(const struct elf_file *file, uint64_t address);

/* The end of the code that the range's start can lead to within it, other than by calls. */
uint64_t end_of_reach(const struct elf_file *file, struct address_range range);

/* Appends, for each backward branch in the range, the span from its target to itself. */
void find_backward_branches(const struct elf_file *file, struct address_range range,
                            struct address_ranges *spans);
