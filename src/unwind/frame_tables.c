#include "unwind/frame_tables.h"

#include "binary/go_functions.h"
#include "unwind/cfi.h"

/*
 * By way of the sections, libdw finds the search index only if it comes before .eh_frame, and gold
 * puts it after. So the section's name is hidden for a moment, which sends libdw to the segments.
 */
static Dwarf_CFI *open_eh_frame(const struct elf_file *file)
{
    const struct elf_section *section = elf_file_section(file, ".eh_frame");
    const struct elf_section *index = elf_file_section(file, ".eh_frame_hdr");
    if (!section || !index || index < section)
        return dwarf_getcfi_elf(file->elf);
    GElf_Shdr header = section->header;
    header.sh_name = 0;
    gelf_update_shdr(section->handle, &header);
    Dwarf_CFI *table = dwarf_getcfi_elf(file->elf);
    header.sh_name = section->header.sh_name;
    gelf_update_shdr(section->handle, &header);
    return table ? table : dwarf_getcfi_elf(file->elf);
}

bool frame_tables_draft(struct frame_tables *tables, const struct elf_file *file, uint64_t address,
                        struct rule_draft *draft)
{
    if (!tables->eh_frame_tried) {
        tables->eh_frame_tried = true;
        tables->eh_frame = open_eh_frame(file);
    }
    if (cfi_draft_rule(tables->eh_frame, address, draft))
        return true;
    /* Go's tables say nothing of its switches of stack, and lead to stale callers there. */
    if (is_go_program(file))
        return false;
    if (!tables->debug_frame_tried && elf_file_has_debug_section(file, DEBUG_FRAME)) {
        debug_sections_init(&tables->sections, file, DEBUG_SECTIONS_FOR_UNWINDING);
        dwarf_handle_init(&tables->handle, &tables->sections);
        tables->debug_frame = dwarf_getcfi(tables->handle.dwarf);
    }
    tables->debug_frame_tried = true;
    return cfi_draft_rule(tables->debug_frame, address, draft);
}

void frame_tables_deinit(struct frame_tables *tables)
{
    dwarf_cfi_end(tables->eh_frame);
    dwarf_handle_deinit(&tables->handle);
    debug_sections_deinit(&tables->sections);
}
