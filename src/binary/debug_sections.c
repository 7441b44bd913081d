#include "binary/debug_sections.h"

#include <libdeflate.h>
#include <stdio.h>
#include <sys/mman.h>
#include <zstd.h>

#include "base/cursor.h"
#include "base/parallel.h"

#define COMPRESSED_WITH_ZSTD 2 /* ELFCOMPRESS_ZSTD, which older headers lack */
#define HUGE_PAGE (2 * MIB)

/* A section name table: each name takes NAME_SIZE bytes, after an empty one. */
#define NAME_SIZE 20
static const char section_names[1 + DEBUG_SECTION_COUNT][NAME_SIZE] = {
    [1 + DEBUG_INFO] = ".debug_info",         [1 + DEBUG_LINE] = ".debug_line",
    [1 + DEBUG_ABBREV] = ".debug_abbrev",     [1 + DEBUG_STR] = ".debug_str",
    [1 + DEBUG_LINE_STR] = ".debug_line_str", [1 + DEBUG_STR_OFFSETS] = ".debug_str_offsets",
    [1 + DEBUG_ADDR] = ".debug_addr",         [1 + DEBUG_RANGES] = ".debug_ranges",
    [1 + DEBUG_RNGLISTS] = ".debug_rnglists", [1 + DEBUG_CU_INDEX] = ".debug_cu_index",
    [1 + DEBUG_FRAME] = ".debug_frame",
};

static const struct elf_section *find(const struct elf_file *file, enum debug_section which)
{
    static const struct {
        const char *before, *after;
    } spellings[] = {{".", ""}, {".z", ""}, {".", ".dwo"}};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        char name[2 * NAME_SIZE];
        snprintf(name, sizeof name, "%s%s%s", spellings[i].before, section_names[1 + which] + 1,
                 spellings[i].after);
        const struct elf_section *section = elf_file_section(file, name);
        if (section)
            return section;
    }
    return nullptr;
}

bool elf_file_has_debug_section(const struct elf_file *file, enum debug_section section)
{
    return find(file, section);
}

struct packed_section {
    enum debug_section which;
    uint32_t method;
    uint64_t size;
    struct bytes stream;
};

struct inflation {
    struct debug_sections *sections;
    VECTOR(struct packed_section) packed;
};

static struct packed_section read_compression_header(const struct elf_file *file,
                                                     const struct elf_section *section)
{
    struct cursor in = cursor_over(elf_section_bytes(file, section));
    struct packed_section packed = {.method = ELFCOMPRESS_ZLIB};
    if (section->header.sh_flags & SHF_COMPRESSED) {
        size_t word = file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
        packed.method = (uint32_t)cursor_fixed(&in, word);
        packed.size = cursor_fixed(&in, word);
        cursor_take(&in, word);
    } else {
        cursor_take(&in, strlen("ZLIB"));
        packed.size = __builtin_bswap64(cursor_u64(&in));
    }
    packed.stream = cursor_take(&in, cursor_remaining(&in));
    return packed;
}

static bool decompress(const struct packed_section *packed, void *out)
{
    if (packed->method == COMPRESSED_WITH_ZSTD)
        return ZSTD_decompress(out, packed->size, packed->stream.data, packed->stream.size) ==
               packed->size;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool done = inflater && packed->method == ELFCOMPRESS_ZLIB &&
                libdeflate_zlib_decompress(inflater, packed->stream.data, packed->stream.size, out,
                                           packed->size, nullptr) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return done;
}

static void inflate_section(void *context, size_t index)
{
    struct inflation *inflation = context;
    const struct packed_section *packed = &inflation->packed.items[index];
    /* Page faults cost as much as inflating does, unless the pages are huge. */
    bool large = packed->size >= HUGE_PAGE / 4;
    size_t space = large ? (packed->size + HUGE_PAGE - 1) & ~(HUGE_PAGE - 1) : packed->size;
    void *out = mmap(nullptr, space, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (out == MAP_FAILED)
        return;
    if (large)
        madvise(out, space, MADV_HUGEPAGE);
    inflation->sections->inflated[packed->which] = (struct bytes){out, space};
    if (decompress(packed, out))
        inflation->sections->contents[packed->which] = (struct bytes){out, packed->size};
}

void debug_sections_init(struct debug_sections *sections, const struct elf_file *file,
                         unsigned wanted)
{
    *sections = (struct debug_sections){.file = file};
    struct inflation inflation = {.sections = sections};
    for (enum debug_section which = 0; which < DEBUG_SECTION_COUNT; which++) {
        const struct elf_section *section = wanted >> which & 1 ? find(file, which) : nullptr;
        if (section && ((section->header.sh_flags & SHF_COMPRESSED) || section->name[1] == 'z')) {
            struct packed_section packed = read_compression_header(file, section);
            packed.which = which;
            vector_push(&inflation.packed, packed);
        } else {
            sections->contents[which] = elf_section_bytes(file, section);
        }
    }
    parallel_for(inflation.packed.count, inflate_section, &inflation);
    vector_deinit(&inflation.packed);
}

void debug_sections_deinit(struct debug_sections *sections)
{
    for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
        if (sections->inflated[i].size)
            munmap((void *)sections->inflated[i].data, sections->inflated[i].size);
    *sections = (struct debug_sections){};
}

static bool add_section(Elf *elf, uint32_t type, uint32_t name, struct bytes contents)
{
    Elf_Scn *section = elf_newscn(elf);
    Elf_Data *data = elf_newdata(section);
    if (!data)
        return false;
    data->d_buf = (void *)contents.data;
    data->d_size = contents.size;
    GElf_Shdr header = {.sh_name = name, .sh_type = type, .sh_size = contents.size};
    return gelf_update_shdr(section, &header);
}

/* libdw reads only from an Elf, so one is made in memory whose sections point at the contents. */
void dwarf_handle_init(struct dwarf_handle *handle, const struct debug_sections *sections)
{
    *handle = (struct dwarf_handle){.elf = elf_clone(sections->file->elf, ELF_C_EMPTY)};
    GElf_Ehdr header = sections->file->header;
    header.e_shstrndx = 1;
    header.e_phnum = header.e_shnum = 0;
    struct bytes names = {(const uint8_t *)section_names, sizeof section_names};
    if (!gelf_newehdr(handle->elf, header.e_ident[EI_CLASS]) ||
        !gelf_update_ehdr(handle->elf, &header) || !add_section(handle->elf, SHT_STRTAB, 0, names))
        return;
    for (uint32_t i = 0; i < DEBUG_SECTION_COUNT; i++)
        if (sections->contents[i].size && i != DEBUG_CU_INDEX &&
            !add_section(handle->elf, SHT_PROGBITS, (1 + i) * NAME_SIZE, sections->contents[i]))
            return;
    handle->dwarf = dwarf_begin_elf(handle->elf, DWARF_C_READ, nullptr);
}

void dwarf_handle_deinit(struct dwarf_handle *handle)
{
    dwarf_end(handle->dwarf);
    elf_end(handle->elf);
    *handle = (struct dwarf_handle){};
}
