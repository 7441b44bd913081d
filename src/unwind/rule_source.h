/* Finds the rule for an address in one file, from the best evidence that there is. */
#pragma once

#include "unwind/frame_tables.h"
#include "unwind/table_supply.h"

/* Zero it, and set the first two. */
struct rule_source {
    const struct elf_file *file; /* null for code with no file */
    struct table_supply *supply; /* or null */
    struct frame_tables own, *supplied;
    elf_file_list supplied_files;
    /* Of the code without tables that has been met. */
    size_t bare_calls;
    bool has_wide_gap;
};

/*
 * For a caller's frame, `address` is the return address minus one and `is_return` is set.
 * Equal rules share one copy in `rules`, which keeps them in the processor's cache.
 */
const struct unwind_rule *rule_source_find(struct rule_source *source, uint64_t address,
                                           bool is_return, struct intern_table *rules);

struct table_row {
    uint64_t start, end;
    size_t size;
    uint8_t rule[sizeof(struct rule_draft)];
};

/* The addresses around this one for which a table has the same row. False if no table has it. */
bool rule_source_find_row(struct rule_source *source, uint64_t address, struct table_row *row);
void rule_source_deinit(struct rule_source *source);
