/* Finds the rule for an address in one file, from the best evidence that there is. */
#pragma once

#include "base/intern.h"
#include "binary/debug_sections.h"
#include "unwind/rule.h"

/* Zero it and set `file`; the tables are opened when first needed. */
struct rule_source {
    const struct elf_file *file; /* NULL for code with no file */
    bool eh_frame_tried, debug_frame_tried;
    Dwarf_CFI *eh_frame, *debug_frame;
    struct debug_sections sections;
    struct dwarf_handle handle;
};

/*
 * For a caller's frame, `address` is the return address minus one and `is_return` is set.
 * Equal rules share one copy in `rules`, which keeps them in the processor's cache.
 */
const struct unwind_rule *rule_source_find(struct rule_source *source, uint64_t address,
                                           bool is_return, struct intern_table *rules);
void rule_source_deinit(struct rule_source *source);
