#include "symbols/symbol_names.h"

#include <inttypes.h>
#include <lzma.h>

#include "base/text.h"
#include "binary/go_functions.h"
#include "symbols/demangle.h"

#define LARGEST_MINI_DEBUG_INFO (256 * MIB)
#define LARGEST_LIKELY_FUNCTION (16 * KIB) /* for a stretch with no symbol or unwind entry */
#define MOST_OTHER_NAMES 8

/* An xz-compressed ELF file with the symbols that stripping removed. */
static struct elf_file *open_mini_debug_info(const struct elf_file *binary)
{
    struct bytes packed = elf_section_bytes(binary, elf_file_section(binary, ".gnu_debugdata"));
    struct elf_file *file = nullptr;
    lzma_ret outcome = LZMA_BUF_ERROR;
    for (size_t space = 16 * packed.size;
         outcome == LZMA_BUF_ERROR && space && space <= LARGEST_MINI_DEBUG_INFO; space *= 4) {
        AUTO_FREE uint8_t *image = allocate(space, 1);
        size_t used = 0, size = 0;
        outcome = lzma_stream_buffer_decode(&(uint64_t){LARGEST_MINI_DEBUG_INFO}, 0, nullptr,
                                            packed.data, &used, packed.size, image, &size, space);
        if (outcome == LZMA_OK)
            error_destroy(elf_file_from_image(binary->path, (struct bytes){image, size}, &file));
    }
    return file;
}

void symbol_index_init(struct symbol_index *index, const struct module_files *files, bool is_vdso)
{
    *index = (struct symbol_index){.files = files, .is_vdso = is_vdso};
    if (files->binary && !files->symbols)
        index->mini_debug_info = open_mini_debug_info(files->binary);
    const struct elf_file *sources[] = {files->binary,
                                        files->symbols == files->binary ? nullptr : files->symbols,
                                        index->mini_debug_info};
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (sources[i])
            symbol_table_add_file(&index->table, sources[i]);
    if (files->binary && !files->symbols)
        symbol_table_add_go_functions(&index->table, files->binary);
    symbol_table_sort(&index->table);
}

void symbol_index_deinit(struct symbol_index *index)
{
    symbol_table_deinit(&index->table);
    elf_file_destroy(index->mini_debug_info);
    vector_deinit(&index->unwind_entries);
}

static uint64_t next_symbol_after(const struct symbol_list *list, uint64_t address)
{
    size_t before = vector_count_up_to(list, address, address);
    return before < list->count ? list->items[before].address : UINT64_MAX;
}

/* The unwind entry that holds the address, or else the gap between its known neighbours. */
static struct address_range bounds_without_symbol(struct symbol_index *index, uint64_t address,
                                                  bool *is_entry)
{
    const struct module_files *files = index->files;
    if (!index->has_unwind_entries && files->binary)
        index->unwind_entries = unwind_entry_ranges(files->binary);
    index->has_unwind_entries = true;
    const struct address_ranges *entries = &index->unwind_entries;
    size_t before = vector_count_up_to(entries, start, address);
    *is_entry = before && address < entries->items[before - 1].end;
    if (*is_entry)
        return entries->items[before - 1];

    const struct elf_section *section = elf_file_code_section_at(files->owned.items[0], address);
    struct address_range gap = {section ? section->header.sh_addr : 0,
                                section ? section->header.sh_addr + section->header.sh_size
                                        : UINT64_MAX};
    struct symbol_group last = symbols_before(&index->table.sized, address);
    uint64_t next_sized = next_symbol_after(&index->table.sized, address);
    uint64_t next_sizeless = next_symbol_after(&index->table.sizeless, address);
    gap.start = MAX(gap.start, before ? entries->items[before - 1].end : 0);
    gap.start =
        MAX(gap.start, last.count ? MIN(last.items->address + last.items->size, address) : 0);
    gap.end = MIN(gap.end, before < entries->count ? entries->items[before].start : UINT64_MAX);
    gap.end = MIN(gap.end, MIN(next_sized, next_sizeless));
    return gap;
}

/* The vDSO's exports are often one jump each, to a function whose name was stripped. */
static struct symbol_group stub_leading_to(const struct symbol_index *index, uint64_t start)
{
    vector_for (symbol, &index->table.sized)
        if (stub_target(index->files->binary, symbol->address) == start)
            return symbols_before(&index->table.sized, symbol->address);
    return (struct symbol_group){};
}

struct function_extent symbol_index_extent(struct symbol_index *index, uint64_t address)
{
    const struct elf_file *binary = index->files->binary;
    struct plt_entry stub;
    if (binary && plt_entry_at(binary, &index->table, address, &stub))
        return (struct function_extent){stub.range, .is_plt = true, .plt_target = stub.target};

    struct function_extent extent = {.symbols = symbols_covering(&index->table, address)};
    for (size_t i = 0; i < extent.symbols.count; i++) {
        const struct symbol *symbol = &extent.symbols.items[i];
        extent.range.start = symbol->address;
        extent.range.end = MAX(extent.range.end, symbol->address + symbol->size);
    }
    if (extent.symbols.count)
        return extent;

    bool is_entry;
    extent.range = bounds_without_symbol(index, address, &is_entry);
    /* A symbol without a size reaches no further than its own unwind entry, or the gap. The entry
       of a signal trampoline starts a byte early. */
    struct symbol_group label = symbols_before(
        &index->table.sizeless, is_entry ? MIN(extent.range.start + 1, address) : address);
    bool is_labelled = label.count && label.items->address >= extent.range.start;
    /* In a stripped file, other assembly may follow whose names are gone. */
    if (is_labelled && !is_entry && binary && !index->table.has_locals) {
        uint64_t end =
            end_of_reach(binary, (struct address_range){label.items->address, extent.range.end});
        is_labelled = address < end;
        *(is_labelled ? &extent.range.end : &extent.range.start) = end;
    }
    if (is_labelled) {
        extent.symbols = label;
        extent.range.start = label.items->address;
    } else if (index->is_vdso && binary) {
        extent.symbols = stub_leading_to(index, extent.range.start);
    } else {
        extent.is_unbounded =
            !is_entry && extent.range.end - extent.range.start > LARGEST_LIKELY_FUNCTION;
    }
    return extent;
}

char *other_names_of(struct symbol_group symbols, const char *full_name, bool is_fortran)
{
    struct buffer list = {};
    CLEANUP(intern_table_deinit) struct intern_table seen = {};
    for (size_t i = 0; symbols.count > 1 && i < symbols.count; i++) {
        const char *symbol = symbols.items[i].name;
        /* A library's internal spellings and old versions of one function are not news. */
        if ((*symbol == '_' && !is_mangled(symbol) && !is_fortran) || strchr(symbol, '@'))
            continue;
        CLEANUP(readable_name_deinit) struct readable_name other = demangle(symbol, is_fortran);
        size_t known = seen.values.count;
        if (equal(other.full_name, full_name) || intern_string(&seen, other.full_name) < known)
            continue;
        buffer_format(&list, "%s%s", known ? "; " : "",
                      known < MOST_OTHER_NAMES ? other.full_name : "...");
        if (known == MOST_OTHER_NAMES)
            break;
    }
    return buffer_as_string(&list);
}

static uint32_t add_plt_entry(const struct function_extent *extent, struct module_names *names)
{
    CLEANUP(readable_name_deinit) struct readable_name target =
        demangle(extent->plt_target ?: "[lazy binding]", false);
    AUTO_FREE char *name = string_format("%s@plt", target.name);
    AUTO_FREE char *full_name = string_format("%s@plt", target.full_name);
    return names_add_function(names, &(struct function_description){.key = full_name,
                                                                    .name = name,
                                                                    .full_name = full_name,
                                                                    .start = extent->range.start});
}

uint32_t symbol_index_add_function(struct symbol_index *index, const struct function_extent *extent,
                                   struct module_names *names)
{
    if (extent->is_plt)
        return add_plt_entry(extent, names);
    const struct symbol *symbol = symbol_group_best(extent->symbols);
    if (!symbol) {
        AUTO_FREE char *name = string_format("func@0x%" PRIx64, extent->range.start);
        return names_add_function(names,
                                  &(struct function_description){
                                      .key = name, .name = name, .start = extent->range.start});
    }

    /* A piece such as "solve.cold" belongs to "solve", which may survive only as pieces. */
    AUTO_FREE char *stem = string_copy_part(symbol->name, symbol_stem_length(symbol->name));
    bool is_piece = symbol->name[strlen(stem)] == '.';
    const struct symbol *whole =
        is_piece ? symbol_table_named(&index->table, stem, symbol->scope) : symbol;
    AUTO_FREE char *key = whole ? string_format("%" PRIx64, whole->address)
                                : string_format("%s in %s", stem, symbol->scope ?: "");
    bool is_fortran = index->table.uses_fortran;
    CLEANUP(readable_name_deinit) struct readable_name readable = demangle(stem, is_fortran);
    AUTO_FREE char *others = other_names_of(extent->symbols, readable.full_name, is_fortran);
    return names_add_function(names, &(struct function_description){
                                         .key = key,
                                         .name = readable.name,
                                         .full_name = readable.full_name,
                                         .mangled_name = stem,
                                         .other_names = others,
                                         .start = whole ? whole->address : symbol->address,
                                         .is_main_piece = !is_piece,
                                     });
}
