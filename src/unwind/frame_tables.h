/* One file's .eh_frame and .debug_frame. */
#pragma once

#include "binary/debug_sections.h"
#include "unwind/rule.h"

/* Zero it; the tables are opened when first needed. */
struct frame_tables {
    bool eh_frame_tried, debug_frame_tried;
    Dwarf_CFI *eh_frame, *debug_frame;
    struct debug_sections sections;
    struct dwarf_handle handle;
};

/* `file` is the same each time. Returns false if neither table covers the address. */
bool frame_tables_draft(struct frame_tables *tables, const struct elf_file *file, uint64_t address,
                        struct rule_draft *draft);
void frame_tables_deinit(struct frame_tables *tables);
