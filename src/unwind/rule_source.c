#include "unwind/rule_source.h"

#include "binary/go_functions.h"
#include "unwind/cfi.h"
#include "unwind/code.h"

/* The dynamic loader's entry stub, and musl's, have no tables and fit in this. */
#define ENTRY_STUB_SIZE 96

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

static bool draft_from_tables(struct rule_source *source, uint64_t address,
                              struct rule_draft *draft)
{
    if (!source->eh_frame_tried) {
        source->eh_frame_tried = true;
        source->eh_frame = open_eh_frame(source->file);
    }
    if (cfi_draft_rule(source->eh_frame, address, draft))
        return true;
    /* Go's tables say nothing of its switches of stack, and lead to stale callers there. */
    if (is_go_program(source->file))
        return false;
    if (!source->debug_frame_tried && elf_file_has_debug_section(source->file, DEBUG_FRAME)) {
        debug_sections_init(&source->sections, source->file, DEBUG_SECTIONS_FOR_UNWINDING);
        dwarf_handle_init(&source->handle, &source->sections);
        source->debug_frame = dwarf_getcfi(source->handle.dwarf);
    }
    source->debug_frame_tried = true;
    return cfi_draft_rule(source->debug_frame, address, draft);
}

static void draft_without_tables(struct rule_source *source, uint64_t address, bool is_return,
                                 struct rule_draft *draft)
{
    const struct elf_file *file = source->file;
    uint64_t resume = address + is_return;
    /* Inside sigreturn, the PC is just past the trampoline's last instruction. */
    if (!is_return && draft_from_tables(source, address - 1, draft) && draft->kind == RULE_SIGNAL)
        return;
    code_draft_frame_pointer_rule(draft);
    if (is_return && is_go_program(file))
        return; /* every Go function that calls has a frame pointer */
    if (is_return && !code_follows_call(file, resume) && draft_from_tables(source, resume, draft))
        draft->kind = RULE_PLANTED; /* makecontext does this */
    else if (!code_draft_rule(file, resume, is_return, draft) && file->header.e_entry &&
             address - file->header.e_entry < ENTRY_STUB_SIZE)
        draft->kind = RULE_OUTERMOST;
}

static const struct unwind_rule *keep(struct rule_draft *draft, struct intern_table *rules)
{
    if (draft->kind == RULE_UNKNOWN || draft->kind == RULE_OUTERMOST || draft->kind == RULE_PLANTED)
        draft->move_count = draft->operation_count = 0;
    uint8_t packed[sizeof *draft];
    struct unwind_rule head = {(uint16_t)draft->kind, true, draft->move_count};
    for (const struct unwind_move *move = draft->moves + 1; move < draft->moves + draft->move_count;
         move++)
        head.has_only_slots &= move->base == REGISTER_CFA && move->loads && !move->is_expression &&
                               move->target != REGISTER_SP;
    uint8_t *end = mempcpy(packed, &head, sizeof head);
    end = mempcpy(end, draft->moves, draft->move_count * sizeof *draft->moves);
    end = mempcpy(end, draft->operations, draft->operation_count * sizeof *draft->operations);
    return interned(rules, intern(rules, packed, (size_t)(end - packed)));
}

const struct unwind_rule *rule_source_find(struct rule_source *source, uint64_t address,
                                           bool is_return, struct intern_table *rules)
{
    struct rule_draft draft;
    if (!source->file) {
        code_draft_frame_pointer_rule(&draft);
    } else if (source->file->header.e_machine != UNWIND_ELF_MACHINE) {
        draft.kind = RULE_UNKNOWN;
    } else {
        if (!draft_from_tables(source, address, &draft))
            draft_without_tables(source, address, is_return, &draft);
        code_correct_rule(source->file, address + is_return, is_return, &draft);
    }
    return keep(&draft, rules);
}

void rule_source_deinit(struct rule_source *source)
{
    dwarf_cfi_end(source->eh_frame);
    dwarf_handle_deinit(&source->handle);
    debug_sections_deinit(&source->sections);
    *source = (struct rule_source){0};
}
