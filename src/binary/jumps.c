#include "binary/jumps.h"

#include "base/cursor.h"
#include "base/text.h"
#include "binary/x86_64_decode.h"

#define ENDBR64 (X86_TWO_BYTE + 0x1e)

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
        return resolver ? resolver->name : NULL;
    }
    Elf_Scn *table = elf_getscn(file->elf, section->header.sh_link);
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!gelf_getshdr(table, &header) ||
        !gelf_getsym(elf_getdata(table, NULL), (int)index, &symbol))
        return NULL;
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
        Elf_Data *data = elf_getdata(section->handle, NULL);
        GElf_Rela relocation;
        for (int j = 0; gelf_getrela(data, j, &relocation); j++)
            if (relocation.r_offset == slot)
                return relocation_target(file, symbols, section, &relocation);
    }
    return NULL;
}

static const char *target_by_index(const struct elf_file *file, const struct symbol_table *symbols,
                                   int index)
{
    const struct elf_section *section = elf_file_section(file, ".rela.plt");
    GElf_Rela relocation;
    if (!section || !gelf_getrela(elf_getdata(section->handle, NULL), index, &relocation))
        return NULL;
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

bool plt_entry_at(const struct elf_file *file, const struct symbol_table *symbols, uint64_t address,
                  struct plt_entry *entry)
{
    const struct elf_section *section = elf_file_code_section_at(file, address);
    if (!section || (!starts_with(section->name, ".plt") && !equal(section->name, ".iplt")))
        return false;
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

static bool is_direct_jump(const struct x86_instruction *instruction)
{
    return instruction->opcode == 0xe9 || instruction->opcode == 0xeb;
}

uint64_t stub_target(const struct elf_file *file, uint64_t address)
{
    struct x86_instruction instruction;
    do {
        if (!decode_at(file, address, &instruction))
            return 0;
        address += instruction.length;
    } while (instruction.opcode == ENDBR64);
    return is_direct_jump(&instruction) ? address + (uint64_t)instruction.immediate : 0;
}

void find_backward_branches(const struct elf_file *file, struct address_range range,
                            struct address_ranges *spans)
{
    struct cursor code = cursor_over(elf_file_bytes_at(file, range.start));
    struct x86_instruction instruction;
    for (uint64_t at = range.start;
         file->header.e_machine == EM_X86_64 && at < range.end && cursor_remaining(&code);
         at += cursor_take(&code, instruction.length).size) {
        if (!x86_decode((struct bytes){code.at, cursor_remaining(&code)}, &instruction))
            instruction = (struct x86_instruction){.length = 1};
        uint64_t target = at + instruction.length + (uint64_t)instruction.immediate;
        if ((is_direct_jump(&instruction) || x86_is_conditional_jump(&instruction)) &&
            target >= range.start && target <= at)
            vector_push(spans, {target, at});
    }
}
