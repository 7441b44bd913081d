#include "binary/jumps.h"

#include "base/cursor.h"
#include "base/text.h"
#include "binary/aarch64_decode.h"
#include "binary/x86_64_decode.h"

#define ENDBR64 (X86_TWO_BYTE + 0x1e)
#define A64_PAGE_SIZE 4096
#define A64_LONGEST_PLT_ENTRY 32

static bool decode_at(const struct elf_file *file, uint64_t address, struct x86_instruction *out)
{
    return file->header.e_machine == EM_X86_64 && x86_decode(elf_file_bytes_at(file, address), out);
}

static const char *relocation_target(const struct elf_file *file,
                                     const struct symbol_table *symbols,
                                     const struct elf_section *section, const GElf_Rela *relocation)
{
    size_t index = GELF_R_SYM(relocation->r_info);
    if (!index) { /* an ifunc, known by its resolver */
        const struct symbol *resolver =
            symbol_group_best(symbols_covering(symbols, (uint64_t)relocation->r_addend));
        return resolver ? resolver->name : nullptr;
    }
    Elf_Scn *table = elf_getscn(file->elf, section->header.sh_link);
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!gelf_getshdr(table, &header) ||
        !gelf_getsym(elf_getdata(table, nullptr), (int)index, &symbol))
        return nullptr;
    return elf_strptr(file->elf, header.sh_link, symbol.st_name);
}

static const char *target_by_slot(const struct elf_file *file, const struct symbol_table *symbols,
                                  uint64_t slot)
{
    /* The PLT's own relocations come last, and are the fewest. */
    for (size_t i = file->sections.count; i--;) {
        const struct elf_section *section = &file->sections.items[i];
        if (section->header.sh_type != SHT_RELA || !(section->header.sh_flags & SHF_ALLOC))
            continue;
        Elf_Data *data = elf_getdata(section->handle, nullptr);
        GElf_Rela relocation;
        for (int j = 0; gelf_getrela(data, j, &relocation); j++)
            if (relocation.r_offset == slot)
                return relocation_target(file, symbols, section, &relocation);
    }
    return nullptr;
}

static const char *target_by_index(const struct elf_file *file, const struct symbol_table *symbols,
                                   int index)
{
    const struct elf_section *section = elf_file_section(file, ".rela.plt");
    GElf_Rela relocation;
    if (!section || !gelf_getrela(elf_getdata(section->handle, nullptr), index, &relocation))
        return nullptr;
    return relocation_target(file, symbols, section, &relocation);
}

/* Entries take 16 bytes, or 8 where a bare jump is all that they hold. */
static uint64_t entry_size(const struct elf_file *file, const struct elf_section *section)
{
    struct x86_instruction first, second;
    uint64_t start = section->header.sh_addr;
    bool is_bare = decode_at(file, start, &first) && first.opcode == 0xff && (first.reg & 7) == 4 &&
                   decode_at(file, start + first.length, &second) && second.opcode != 0x68 &&
                   first.length + second.length <= 8;
    return is_bare ? 8 : 16;
}

static struct a64_instruction a64_at(const struct elf_file *file, uint64_t address)
{
    return a64_decode(elf_file_bytes_at(file, address));
}

/* Entries vary in size with the linker and its protections. Each ends in a jump, and padding. */
static struct plt_entry a64_plt_entry(const struct elf_file *file,
                                      const struct symbol_table *symbols,
                                      const struct elf_section *section, uint64_t address)
{
    uint64_t start = address & ~(uint64_t)(A64_SIZE - 1);
    uint64_t first = MAX(section->header.sh_addr, subtract_or_zero(start, A64_LONGEST_PLT_ENTRY));
    while (start > first && a64_at(file, start).kind == A64_PADDING)
        start -= A64_SIZE;
    while (start > first && a64_at(file, start - A64_SIZE).kind != A64_JUMP &&
           a64_at(file, start - A64_SIZE).kind != A64_PADDING)
        start -= A64_SIZE;

    struct plt_entry entry = {.range = {start, start}};
    uint64_t page = 0;
    for (bool has_jumped = false; entry.range.end < start + A64_LONGEST_PLT_ENTRY;
         entry.range.end += A64_SIZE) {
        struct a64_instruction instruction = a64_at(file, entry.range.end);
        if (has_jumped && instruction.kind != A64_PADDING)
            break;
        has_jumped |= instruction.kind == A64_JUMP;
        if (instruction.kind == A64_PAGE)
            page =
                entry.range.end / A64_PAGE_SIZE * A64_PAGE_SIZE + (uint64_t)instruction.immediate;
        else if (instruction.kind == A64_LOAD)
            entry.target = target_by_slot(file, symbols, page + (uint64_t)instruction.immediate);
    }
    entry.range.end = MAX(entry.range.end, address + 1);
    return entry;
}

bool plt_entry_at(const struct elf_file *file, const struct symbol_table *symbols, uint64_t address,
                  struct plt_entry *entry)
{
    const struct elf_section *section = elf_file_code_section_at(file, address);
    if (!section || (!starts_with(section->name, ".plt") && !equal(section->name, ".iplt")))
        return false;
    if (file->header.e_machine == EM_AARCH64) {
        *entry = a64_plt_entry(file, symbols, section, address);
        return true;
    }
    uint64_t size = entry_size(file, section);
    uint64_t start = address - (address - section->header.sh_addr) % size;
    *entry = (struct plt_entry){.range = {start, start + size}};

    struct x86_instruction instruction;
    for (uint64_t at = start; at < start + size && decode_at(file, at, &instruction);) {
        at += instruction.length;
        if (instruction.opcode == 0xff && (instruction.reg & 7) == 4 && instruction.rip_relative)
            entry->target = target_by_slot(file, symbols, at + (uint64_t)instruction.displacement);
        else if (instruction.opcode == 0x68) /* with IBT, the lazy half has only an index */
            entry->target = target_by_index(file, symbols, (int)instruction.immediate);
        else
            continue;
        break;
    }
    return true;
}

/* What an instruction of either processor does with control. */
struct transfer {
    size_t length;
    uint64_t target; /* of a direct jump or branch; else 0 */
    bool is_conditional, is_landing, returns;
    bool is_computed; /* a jump to anywhere */
};

static struct transfer transfer_of(uint16_t machine, uint64_t address, struct bytes code)
{
    if (machine == EM_AARCH64) {
        struct a64_instruction a64 = a64_decode(code);
        bool jumps = a64_jumps_directly(&a64);
        return (struct transfer){.length = A64_SIZE,
                                 .target = jumps ? address + (uint64_t)a64.immediate : 0,
                                 .is_conditional = a64.kind == A64_BRANCH,
                                 .is_landing = a64_is_landing(&a64),
                                 .returns = a64.kind == A64_RETURN,
                                 .is_computed = a64.kind == A64_JUMP && !jumps};
    }
    struct x86_instruction x86;
    if (machine != EM_X86_64 || !x86_decode(code, &x86))
        return (struct transfer){.length = 1};
    bool is_conditional = x86_is_conditional_jump(&x86);
    bool jumps = is_conditional || x86.opcode == 0xe9 || x86.opcode == 0xeb;
    return (struct transfer){.length = x86.length,
                             .target = jumps ? address + x86.length + (uint64_t)x86.immediate : 0,
                             .is_conditional = is_conditional,
                             .is_landing = x86.opcode == ENDBR64,
                             .returns = x86.opcode == 0xc3,
                             .is_computed = x86.opcode == 0xff && (x86.reg & 7) == 4};
}

uint64_t end_of_reach(const struct elf_file *file, struct address_range range)
{
    for (uint64_t at = range.start, furthest = 0; at < range.end;) {
        struct bytes code = elf_file_bytes_at(file, at);
        struct transfer transfer = transfer_of(file->header.e_machine, at, code);
        at += transfer.length;
        if (transfer.target < range.end)
            furthest = MAX(furthest, transfer.target);
        if (transfer.is_computed || !code.size)
            break;
        if (at > furthest && (transfer.returns || (transfer.target && !transfer.is_conditional)))
            return MIN(at, range.end);
    }
    return range.end;
}

uint64_t stub_target(const struct elf_file *file, uint64_t address)
{
    struct transfer transfer;
    do {
        transfer = transfer_of(file->header.e_machine, address, elf_file_bytes_at(file, address));
        address += transfer.length;
    } while (transfer.is_landing);
    return transfer.is_conditional ? 0 : transfer.target;
}

void find_backward_branches(const struct elf_file *file, struct address_range range,
                            struct address_ranges *spans)
{
    struct cursor code = cursor_over(elf_file_bytes_at(file, range.start));
    for (uint64_t at = range.start; at < range.end && cursor_remaining(&code);) {
        struct transfer transfer = transfer_of(file->header.e_machine, at,
                                               (struct bytes){code.at, cursor_remaining(&code)});
        if (transfer.target && transfer.target >= range.start && transfer.target <= at)
            vector_push(spans, {transfer.target, at});
        at += cursor_take(&code, transfer.length).size;
    }
}
