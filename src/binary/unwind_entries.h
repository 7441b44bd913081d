/* The address ranges of a file's unwind entries: the bounds of its functions, when stripped. */
#pragma once

#include "binary/elf_file.h"

struct address_range {
    uint64_t start, end;
};

struct address_ranges {
    struct address_range *items;
    size_t count, capacity;
};

/* Sorted by start. The caller frees the vector. */
struct address_ranges unwind_entry_ranges(const struct elf_file *file);
