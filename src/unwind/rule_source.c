#include "unwind/rule_source.h"

#include "base/text.h"
#include "binary/go_functions.h"
#include "unwind/code.h"

/* The dynamic loader's entry stub, and musl's, have no tables and fit in this. */
#define ENTRY_STUB_SIZE 96
#define FIRST_CALL_END 24
/* Nor have the functions that the compiler adds to every file, which fit in this. */
#define START_UP_CODE_SIZE 224
#define START_UP_CALLS 2
#define GAP_STEP 8

static bool draft_from_tables(struct rule_source *source, uint64_t address,
                              struct rule_draft *draft)
{
    if (frame_tables_draft(&source->own, source->file, address, draft))
        return true;
    if (!source->supplied && source->supply && source->file->build_id &&
        !is_go_program(source->file)) {
        table_pack_find(source->supply->pack.bytes, source->file->build_id,
                        &source->supplied_files);
        source->supplied = allocate(source->supplied_files.count + 1, sizeof *source->supplied);
    }
    for (size_t i = 0; i < source->supplied_files.count; i++)
        if (frame_tables_draft(&source->supplied[i], source->supplied_files.items[i], address,
                               draft))
            return true;
    return false;
}

static bool is_in_wide_gap(struct rule_source *source, const struct elf_section *section,
                           uint64_t address)
{
    struct rule_draft draft;
    size_t width = 0;
    for (int step = -GAP_STEP; step <= GAP_STEP; step += 2 * GAP_STEP)
        for (uint64_t at = address + (uint64_t)step;
             width <= START_UP_CODE_SIZE && elf_file_code_section_at(source->file, at) == section &&
             !draft_from_tables(source, at, &draft);
             at += (uint64_t)step)
            width += GAP_STEP;
    return width > START_UP_CODE_SIZE;
}

/* Start-up code, and assembly that calls nothing, are in every program and are no loss. */
static bool lacks_tables(const struct rule_source *source)
{
    return source->bare_calls > (source->has_wide_gap ? 0 : START_UP_CALLS);
}

static void note_lack(struct rule_source *source, uint64_t address, bool is_return, uint32_t kind)
{
    const struct elf_file *file = source->file;
    if (!source->supply || lacks_tables(source) ||
        (kind != RULE_FROM_CODE && kind != RULE_FRAME_POINTER))
        return;
    const struct elf_section *section = elf_file_code_section_at(file, address);
    if ((section && !starts_with(section->name, ".text")) || is_go_program(file) ||
        equal(file->path, "[vdso]"))
        return;
    source->bare_calls += is_return && code_follows_call(file, address + 1);
    source->has_wide_gap = source->has_wide_gap || is_in_wide_gap(source, section, address);
    if (lacks_tables(source))
        table_supply_report_lack(source->supply, file);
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
    if (is_return && !code_follows_call(file, resume) && draft_from_tables(source, resume, draft)) {
        draft->kind = RULE_PLANTED; /* makecontext does this */
        return;
    }
    uint64_t from_entry = file->header.e_entry ? address - file->header.e_entry : UINT64_MAX;
    bool is_first_call = is_return && from_entry < FIRST_CALL_END;
    if (!is_first_call && code_draft_rule(file, resume, is_return, draft))
        return;
    if (from_entry < ENTRY_STUB_SIZE)
        draft->kind = RULE_OUTERMOST;
    else if (!is_go_program(file))
        code_draft_rule_from_start(file, resume, draft);
}

/* `packed` has room for the size of a draft. */
static size_t pack(struct rule_draft *draft, uint8_t *packed)
{
    if (draft->kind == RULE_UNKNOWN || draft->kind == RULE_OUTERMOST || draft->kind == RULE_PLANTED)
        draft->move_count = draft->operation_count = 0;
    struct unwind_rule head = {(uint16_t)draft->kind, true, draft->move_count};
    for (const struct unwind_move *move = draft->moves + 1; move < draft->moves + draft->move_count;
         move++)
        head.has_only_slots &= move->base == REGISTER_CFA && move->loads && !move->is_expression &&
                               move->target != REGISTER_SP;
    uint8_t *end = mempcpy(packed, &head, sizeof head);
    end = mempcpy(end, draft->moves, draft->move_count * sizeof *draft->moves);
    end = mempcpy(end, draft->operations, draft->operation_count * sizeof *draft->operations);
    return (size_t)(end - packed);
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
        note_lack(source, address, is_return, draft.kind);
    }
    uint8_t packed[sizeof draft];
    return interned(rules, intern(rules, packed, pack(&draft, packed)));
}

bool rule_source_find_row(struct rule_source *source, uint64_t address, struct table_row *row)
{
    struct rule_draft draft;
    if (!source->file || !draft_from_tables(source, address, &draft))
        return false;
    row->size = pack(&draft, row->rule);
    row->start = draft.row_start;
    row->end = draft.row_end;
    /* After DW_CFA_restore_state, libdw may give the start of the row that was remembered. */
    for (uint64_t known = address, tried = row->start; row->start < known;
         tried = row->start + (known - row->start) / 2) {
        if (draft_from_tables(source, tried, &draft) && draft.row_end == row->end)
            known = tried;
        else
            row->start = tried + 1;
    }
    return row->start <= address && address < row->end;
}

void rule_source_deinit(struct rule_source *source)
{
    frame_tables_deinit(&source->own);
    for (size_t i = 0; i < source->supplied_files.count; i++) {
        frame_tables_deinit(&source->supplied[i]);
        elf_file_destroy(source->supplied_files.items[i]);
    }
    vector_deinit(&source->supplied_files);
    free(source->supplied);
    *source = (struct rule_source){};
}
