/*
 * libdw looks for a .dwo only where the compiler left it, and reads no packages. So the split unit
 * is given to it as a file of its own, together with its share of the skeleton's tables.
 */
#include "symbols/split_dwarf.h"

#include <dwarf.h>

#include "base/cursor.h"
#include "base/text.h"

/* The places of a file that the build left beside the binary, or that has since been moved. */
static string_vector places_for(const struct split_dwarf *split, const char *name)
{
    string_vector places = {};
    AUTO_FREE char *debug_folder = path_folder(split->skeletons->file->path);
    AUTO_FREE char *module_folder = path_folder(split->module_path);
    vector_push(&places, path_join(debug_folder, name));
    vector_push(&places, path_join(debug_folder, path_name(name)));
    vector_push(&places, path_join(module_folder, path_name(name)));
    AUTO_VECTOR path_list found = {};
    vector_for (folder, &split->plan->folders) {
        vector_push(&places, path_join(folder->path, name));
        search_by_name(split->plan, folder, path_name(name), &found);
    }
    vector_for (path, &found)
        vector_push(&places, string_copy(*path));
    return places;
}

static void add_package(struct split_dwarf *split, const char *path)
{
    struct split_package package = {};
    if (failed(elf_file_open(path, &package.file)))
        return;
    const struct stat *own = &package.file->mapping.status;
    vector_for (known, &split->packages) {
        const struct stat *other = &known->file->mapping.status;
        if (own->st_ino == other->st_ino && own->st_dev == other->st_dev) {
            elf_file_destroy(package.file);
            return;
        }
    }
    debug_sections_init(&package.sections, package.file, DEBUG_SECTIONS_FOR_NAMES);
    vector_push(&split->packages, package);
}

void split_dwarf_init(struct split_dwarf *split, struct search_plan *plan,
                      const struct debug_sections *skeletons, const char *module_path)
{
    *split = (struct split_dwarf){.plan = plan, .skeletons = skeletons, .module_path = module_path};
    const char *owners[] = {skeletons->file->path, module_path};
    for (size_t i = 0; i < COUNT_OF(owners) && skeletons->contents[DEBUG_ADDR].size; i++) {
        AUTO_FREE char *name = string_format("%s.dwp", path_name(owners[i]));
        CLEANUP(string_vector_deinit) string_vector places = places_for(split, name);
        vector_for (place, &places)
            add_package(split, *place);
    }
}

void split_dwarf_deinit(struct split_dwarf *split)
{
    vector_for (package, &split->packages) {
        debug_sections_deinit(&package->sections);
        elf_file_destroy(package->file);
    }
    vector_deinit(&split->packages);
}

static Dwarf_Attribute *either_attribute(Dwarf_Die *die, unsigned standard, unsigned gnu,
                                         Dwarf_Attribute *storage)
{
    return dwarf_attr(die, standard, storage) ?: dwarf_attr(die, gnu, storage);
}

const char *split_unit_name(Dwarf_Die *unit)
{
    Dwarf_Attribute storage;
    return dwarf_formstring(either_attribute(unit, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &storage));
}

static uint64_t unit_id(Dwarf_Die *unit)
{
    uint64_t id = 0;
    dwarf_cu_info(unit->cu, nullptr, nullptr, nullptr, nullptr, &id, nullptr, nullptr);
    return id;
}

static struct bytes part_of(struct bytes section, uint64_t offset, uint64_t size)
{
    struct cursor in = cursor_at(section, offset);
    return cursor_take(&in, MIN(size, cursor_remaining(&in)));
}

/* Narrows a package's sections to one unit's contributions. DWARF 5, section 7.3.5. */
static bool narrow_to_unit(struct debug_sections *sections, uint64_t id)
{
    struct bytes index = sections->contents[DEBUG_CU_INDEX];
    struct cursor in = cursor_over(index);
    uint32_t version = cursor_u32(&in);
    uint64_t columns = cursor_u32(&in), units = cursor_u32(&in), slots = cursor_u32(&in);
    uint64_t rows_at = 16 + 8 * slots, kinds_at = rows_at + 4 * slots, slot = 0;
    while (slot < slots && !in.overrun && cursor_u64(&in) != id)
        slot++;
    in = cursor_at(index, rows_at + 4 * slot);
    uint64_t row = slot < slots ? cursor_u32(&in) : 0;
    if (!row)
        return false;

    struct cursor kinds = cursor_at(index, kinds_at);
    struct cursor offsets = cursor_at(index, kinds_at + 4 * columns * row);
    struct cursor sizes = cursor_at(index, kinds_at + 4 * columns * (units + row));
    for (uint64_t i = 0; i < columns && !sizes.overrun; i++) {
        uint32_t kind = cursor_u32(&kinds), offset = cursor_u32(&offsets),
                 size = cursor_u32(&sizes);
        enum debug_section section = kind == 1                   ? DEBUG_INFO
                                     : kind == 3                 ? DEBUG_ABBREV
                                     : kind == 6                 ? DEBUG_STR_OFFSETS
                                     : kind == 8 && version == 5 ? DEBUG_RNGLISTS
                                                                 : DEBUG_SECTION_COUNT;
        if (section != DEBUG_SECTION_COUNT)
            sections->contents[section] = part_of(sections->contents[section], offset, size);
    }
    return !sizes.overrun;
}

static void borrow_table(struct split_unit *unit, const struct split_dwarf *split,
                         enum debug_section section, Dwarf_Attribute *base)
{
    Dwarf_Word offset = 0;
    dwarf_formudata(base, &offset);
    unit->sections.contents[section] =
        part_of(split->skeletons->contents[section], offset, UINT64_MAX);
}

static bool open_unit(struct split_unit *unit, const struct split_dwarf *split, Dwarf_Die *skeleton)
{
    Dwarf_Attribute storage;
    borrow_table(unit, split, DEBUG_ADDR,
                 either_attribute(skeleton, DW_AT_addr_base, DW_AT_GNU_addr_base, &storage));
    borrow_table(unit, split, DEBUG_RANGES, dwarf_attr(skeleton, DW_AT_GNU_ranges_base, &storage));
    dwarf_lowpc(skeleton, &unit->base_address);
    dwarf_handle_init(&unit->handle, &unit->sections);
    for (Dwarf_CU *each = nullptr;
         unit->handle.dwarf && dwarf_get_units(unit->handle.dwarf, each, &each, nullptr, nullptr,
                                               &unit->root, nullptr) == 0;)
        if (unit->root.cu && unit_id(&unit->root) == unit_id(skeleton))
            return true;
    split_unit_deinit(unit);
    return false;
}

static bool open_file(struct split_unit *unit, const struct split_dwarf *split, Dwarf_Die *skeleton,
                      const char *path)
{
    if (failed(elf_file_open(path, &unit->file)))
        return false;
    debug_sections_init(&unit->sections, unit->file, DEBUG_SECTIONS_FOR_NAMES);
    return open_unit(unit, split, skeleton);
}

bool split_unit_init(struct split_unit *unit, const struct split_dwarf *split, Dwarf_Die *skeleton)
{
    vector_for (package, &split->packages) {
        *unit = (struct split_unit){.sections.file = package->file};
        memcpy(unit->sections.contents, package->sections.contents, sizeof unit->sections.contents);
        if (narrow_to_unit(&unit->sections, unit_id(skeleton)) && open_unit(unit, split, skeleton))
            return true;
    }
    *unit = (struct split_unit){};

    Dwarf_Attribute storage;
    const char *name = split_unit_name(skeleton);
    const char *build_folder = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &storage));
    AUTO_FREE char *as_built = path_join(build_folder ?: "", name);
    if (open_file(unit, split, skeleton, as_built))
        return true;
    CLEANUP(string_vector_deinit) string_vector places = places_for(split, name);
    vector_for (place, &places)
        if (open_file(unit, split, skeleton, *place))
            return true;
    return false;
}

void split_unit_deinit(struct split_unit *unit)
{
    dwarf_handle_deinit(&unit->handle);
    debug_sections_deinit(&unit->sections);
    elf_file_destroy(unit->file);
    *unit = (struct split_unit){};
}
