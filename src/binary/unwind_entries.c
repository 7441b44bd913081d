#include "binary/unwind_entries.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/cursor.h"
#include "base/map.h"
#include "base/sort.h"

#define FORMAT_BITS 0x0f
#define BASE_BITS 0x70

static uint64_t read_encoded(struct cursor *in, unsigned encoding, size_t word)
{
    switch (encoding & FORMAT_BITS) {
    case DW_EH_PE_absptr:
        return cursor_fixed(in, word);
    case DW_EH_PE_udata4:
        return cursor_u32(in);
    case DW_EH_PE_sdata4:
        return (uint64_t)cursor_fixed_signed(in, 4);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return cursor_u64(in);
    default:
        cursor_fail(in);
        return 0;
    }
}

/* How the entries that share this CIE write their addresses. */
static unsigned address_encoding(const Dwarf_CIE *cie, size_t word)
{
    struct cursor in =
        cursor_over((struct bytes){cie->augmentation_data, cie->augmentation_data_size});
    for (const char *letter = cie->augmentation; *letter; letter++) {
        if (*letter == 'R')
            return cursor_u8(&in);
        if (*letter == 'L')
            cursor_u8(&in);
        else if (*letter == 'P')
            read_encoded(&in, cursor_u8(&in), word);
    }
    return DW_EH_PE_absptr;
}

struct address_ranges unwind_entry_ranges(const struct elf_file *file)
{
    struct address_ranges ranges = {};
    const struct elf_section *section = elf_file_section(file, ".eh_frame");
    Elf_Data *data = section ? elf_rawdata(section->handle, nullptr) : nullptr;
    if (!data)
        return ranges;

    size_t word = file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    CLEANUP(map_deinit) struct map encodings = {};
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0, next;
         dwarf_next_cfi(file->header.e_ident, data, true, at, &next, &entry) == 0; at = next) {
        if (dwarf_cfi_cie_p(&entry)) {
            *map_slot(&encodings, at) = address_encoding(&entry.cie, word);
            continue;
        }
        uint32_t encoding = map_get(&encodings, entry.fde.CIE_pointer);
        struct cursor in = {.at = entry.fde.start, .end = entry.fde.end};
        uint64_t start = read_encoded(&in, encoding, word);
        uint64_t size = read_encoded(&in, encoding, word);
        if ((encoding & BASE_BITS) == DW_EH_PE_pcrel)
            start += section->header.sh_addr + (uint64_t)(entry.fde.start - (uint8_t *)data->d_buf);
        if (!in.overrun && size)
            vector_push(&ranges, {start, start + size});
    }
    vector_sort_by_leading_key(&ranges);
    return ranges;
}
