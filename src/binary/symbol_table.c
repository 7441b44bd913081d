#include "binary/symbol_table.h"

#include <fnmatch.h>
#include <xxhash.h>

#include "base/cursor.h"
#include "base/sort.h"
#include "base/text.h"

/* Symbols nest only in hand-written code, and not deeply. */
#define MOST_NESTED_SYMBOLS 16

static bool is_in_code(const struct elf_file *file, const GElf_Sym *symbol)
{
    size_t index = symbol->st_shndx;
    if (index == SHN_XINDEX)
        return GELF_ST_TYPE(symbol->st_info) == STT_FUNC;
    return index && index <= file->sections.count &&
           (file->sections.items[index - 1].header.sh_flags & SHF_EXECINSTR);
}

static void add_section(struct symbol_table *table, const struct elf_file *file,
                        const struct elf_section *section)
{
    Elf_Data *data = elf_getdata(section->handle, nullptr);
    size_t link = section->header.sh_link;
    if (!data || !link || link > file->sections.count)
        return;
    struct bytes names = elf_section_bytes(file, &file->sections.items[link - 1]);
    if (!names.size || names.data[names.size - 1])
        return;

    const char *scope = nullptr;
    GElf_Sym entry;
    for (int i = 1; gelf_getsym(data, i, &entry); i++) {
        const char *name = (const char *)names.data + MIN(entry.st_name, names.size - 1);
        int type = GELF_ST_TYPE(entry.st_info);
        bool is_local = GELF_ST_BIND(entry.st_info) == STB_LOCAL;
        if (type == STT_FILE) {
            scope = *name ? name : nullptr;
            table->uses_fortran |=
                fnmatch("*.f?(or|pp|tn|[0-9][0-9])", name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
        } else if (entry.st_shndx == SHN_UNDEF) {
            table->uses_fortran |= starts_with(name, "_gfortran_") || starts_with(name, "for_set_");
        } else if (entry.st_name && is_in_code(file, &entry) &&
                   (type == STT_FUNC || type == STT_GNU_IFUNC ||
                    (type == STT_NOTYPE && *name != '$' && !starts_with(name, ".L")))) {
            vector_push(
                entry.st_size ? &table->sized : &table->sizeless,
                {entry.st_value, entry.st_size, name, is_local ? scope : nullptr, is_local});
            table->has_locals |= is_local;
        }
    }
}

void symbol_table_add_file(struct symbol_table *table, const struct elf_file *file)
{
    vector_for (section, &file->sections)
        if (section->header.sh_type == SHT_SYMTAB || section->header.sh_type == SHT_DYNSYM)
            add_section(table, file, section);
}

void symbol_table_sort(struct symbol_table *table)
{
    vector_sort_by_leading_key(&table->sized);
    vector_sort_by_leading_key(&table->sizeless);
}

void symbol_table_deinit(struct symbol_table *table)
{
    vector_deinit(&table->sized);
    vector_deinit(&table->sizeless);
    map_deinit(&table->by_name);
}

struct symbol_group symbols_before(const struct symbol_list *list, uint64_t address)
{
    size_t end = vector_count_up_to(list, address, address), start = end;
    while (start && list->items[start - 1].address == list->items[end - 1].address)
        start--;
    return (struct symbol_group){end ? list->items + start : nullptr, end - start};
}

struct symbol_group symbols_covering(const struct symbol_table *table, uint64_t address)
{
    uint64_t limit = address;
    for (int tries = 0; tries < MOST_NESTED_SYMBOLS; tries++) {
        struct symbol_group group = symbols_before(&table->sized, limit);
        for (size_t i = 0; i < group.count; i++)
            if (address - group.items[i].address < group.items[i].size)
                return group;
        if (!group.count || !group.items->address)
            break;
        limit = group.items->address - 1;
    }
    return (struct symbol_group){};
}

static int preference(const struct symbol *a, const struct symbol *b)
{
    return COMPARE(strspn(a->name, "_"), strspn(b->name, "_"))
               ?: COMPARE(a->is_local, b->is_local)
               ?: COMPARE(strchr(a->name, '@') != nullptr, strchr(b->name, '@') != nullptr)
               ?: COMPARE(strlen(a->name), strlen(b->name))
               ?: strcmp(a->name, b->name);
}

const struct symbol *symbol_group_best(struct symbol_group group)
{
    const struct symbol *best = group.items;
    for (size_t i = 1; i < group.count; i++)
        if (preference(&group.items[i], best) < 0)
            best = &group.items[i];
    return best;
}

const struct symbol *symbol_table_named(struct symbol_table *table, const char *name,
                                        const char *scope)
{
    /* Symbols with equal hashes take the following keys. */
    for (size_t i = table->by_name.count; i < table->sized.count; i++) {
        const char *text = table->sized.items[i].name;
        uint64_t key = XXH3_64bits(text, strlen(text));
        while (map_get(&table->by_name, key) != NONE)
            key++;
        *map_slot(&table->by_name, key) = (uint32_t)i;
    }
    const struct symbol *found = nullptr;
    uint32_t index;
    for (uint64_t key = XXH3_64bits(name, strlen(name));
         (index = map_get(&table->by_name, key)) != NONE; key++) {
        const struct symbol *symbol = &table->sized.items[index];
        if (equal(symbol->name, name) && (symbol->scope == scope || (!symbol->scope && !found)))
            found = symbol;
    }
    return found;
}
