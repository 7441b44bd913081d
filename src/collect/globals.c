#include "collect/globals.h"

#include "base/sort.h"
#include "collect/modules.h"

static void find_extent(struct module_data *data, const struct elf_file *file)
{
    *data = (struct module_data){.start = UINT64_MAX};
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(file->elf, i, &header); i++) {
        if (header.p_type != PT_LOAD)
            continue;
        data->start = MIN(data->start, header.p_vaddr);
        data->end = MAX(data->end, header.p_vaddr + header.p_memsz);
    }
}

static void add_symbols(struct module_data *data, const struct elf_file *file)
{
    const struct elf_section *table =
        elf_file_section(file, ".symtab") ?: elf_file_section(file, ".dynsym");
    Elf_Data *contents = table ? elf_getdata(table->handle, nullptr) : nullptr;
    GElf_Sym symbol;
    vector_reserve(&data->symbols, 0);
    for (int i = 0; contents && gelf_getsym(contents, i, &symbol); i++) {
        const char *name = elf_strptr(file->elf, table->header.sh_link, symbol.st_name);
        if (GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_shndx != SHN_UNDEF &&
            symbol.st_size && name)
            vector_push(&data->symbols, {symbol.st_value, symbol.st_size, name});
    }
    vector_sort_by_leading_key(&data->symbols);
}

static bool find_in(struct module *module, uint64_t address, struct global *global)
{
    struct module_data *data = &module->data;
    if (module->file && !data->start && !data->end)
        find_extent(data, module->file);
    if (!module->file || address < data->start || address >= data->end)
        return false;
    if (!data->symbols.items)
        add_symbols(data, module->file);
    size_t before = vector_count_up_to(&data->symbols, address, address);
    const struct data_symbol *symbol = before ? &data->symbols.items[before - 1] : nullptr;
    *global = symbol && address - symbol->address < symbol->size
                  ? (struct global){module, symbol->name, symbol->size, address - symbol->address}
                  : (struct global){module, .offset = address};
    return true;
}

/* Only code's mappings are followed, but a module's data is at a fixed distance from its code. */
bool global_find(const struct address_space *space, uint64_t runtime_address, struct global *global)
{
    size_t before = vector_count_up_to(space, runtime_start, runtime_address);
    for (size_t i = before - (before > 0); i < MIN(before + 1, space->count); i++)
        if (find_in(space->items[i].module, runtime_address - space->items[i].bias, global))
            return true;
    return false;
}
