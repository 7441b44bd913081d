#include "collect/modules.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/auxv.h>

#include "base/clock.h"
#include "base/text.h"
#include "result/folder.h"

#define DELETED_MARK " (deleted)"
#define LARGEST_SNAPSHOT (4 * MIB)
#define MOST_SNAPSHOT_BYTES (12 * MIB)
#define LOWEST_64_BIT_VDSO (UINT64_C(1) << 32)

struct module *module_table_add(struct module_table *table, enum module_kind kind, const char *name)
{
    struct module *module = allocate(1, sizeof *module);
    module->record =
        (struct module_record){kind, false, arena_string(&table->strings, name), "", ""};
    module->recorded_id = NONE;
    vector_push(&table->all, module);
    table->added_since_drop++;
    return module;
}

static bool is_mapped_file(const struct elf_file *file, const struct mapping_event *mapping,
                           const char *build_id)
{
    if (*build_id)
        return file->build_id && equal(file->build_id, build_id);
    /* A file that is rewritten in place keeps its inode. */
    uint64_t written = from_timespec(file->mapping.status.st_mtim);
    return file->mapping.status.st_ino == mapping->inode &&
           (written <= mapping->date || written > clock_read(CLOCK_REALTIME));
}

/* A mapping survives the file's deletion, but not a `cp` over it. Packages are never changed so. */
static struct elf_file *secure(struct module_table *table, struct module *module,
                               struct elf_file *file)
{
    const char *path = module->record.path;
    struct elf_file *snapshot = nullptr;
    if (!starts_with(path, "/usr/") && !starts_with(path, "/lib") &&
        file->image.size <= LARGEST_SNAPSHOT && table->snapshot_bytes < MOST_SNAPSHOT_BYTES &&
        !failed(elf_file_from_image(path, file->image, &snapshot))) {
        table->snapshot_bytes += file->image.size;
        module->is_snapshot = true;
        snapshot->mapping.status = file->mapping.status;
        elf_file_destroy(file);
        file = snapshot;
    }
    elf_file_identity(file); /* a hash must be taken before the contents can change */
    return file;
}

static struct elf_file *open_mapped_file(struct module_table *table, struct module *module,
                                         const struct mapping_event *mapping)
{
    const char *path = module->record.path;
    CLEANUP(string_vector_deinit) string_vector ways = {};
    vector_push(&ways, string_format("/proc/%u/root%s", mapping->pid, path));
    vector_push(&ways, string_copy(path));
    vector_push(&ways, string_format("/proc/%u/exe", mapping->pid));
    vector_push(&ways,
                string_format("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, mapping->pid,
                              mapping->runtime_start, mapping->runtime_start + mapping->size));
    /* A library loaded from a memfd or an unlinked file is often still open. */
    if (ends_with(mapping->path, DELETED_MARK)) {
        AUTO_FREE char *folder = string_format("/proc/%u/fd", mapping->pid);
        CLEANUP(string_vector_deinit) string_vector names = folder_list(folder);
        vector_for (name, &names)
            vector_push(&ways, string_format("%s/%s", folder, *name));
    }
    vector_for (way, &ways) {
        struct elf_file *file = nullptr;
        if (!failed(elf_file_open(*way, &file)) &&
            is_mapped_file(file, mapping, module->record.identity))
            return secure(table, module, file);
        elf_file_destroy(file);
    }
    const char *cause = access(path, R_OK) == 0 ? "it had been replaced" : strerror(errno);
    module->record.trouble = arena_string(&table->strings, cause);
    return nullptr;
}

struct elf_file *module_open_own_vdso(const struct mapping_event *mapping)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR); // NOLINT
    struct elf_file *file = nullptr;
    if (header && mapping->runtime_start >= LOWEST_64_BIT_VDSO) {
        size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
        error_destroy(
            elf_file_from_image("[vdso]", (struct bytes){(const uint8_t *)header, size}, &file));
    }
    return file;
}

/* A file without a build ID may be rewritten in place, and keep its inode. */
static bool is_outdated(const struct module *module, const struct mapping_event *mapping)
{
    struct stat now;
    const struct stat *then = &module->file->mapping.status;
    return module->record.kind == MODULE_FILE && !mapping->build_id.size &&
           stat(module->record.path, &now) == 0 && now.st_ino == then->st_ino &&
           from_timespec(now.st_mtim) != from_timespec(then->st_mtim);
}

struct module *module_table_open(struct module_table *table, const struct mapping_event *mapping)
{
    AUTO_BUFFER struct buffer key = {};
    buffer_block(&key, mapping->build_id);
    buffer_varint(&key, mapping->inode);
    buffer_varint(&key, mapping->runtime_start < LOWEST_64_BIT_VDSO);
    buffer_text(&key, mapping->path);
    uint32_t id = intern(&table->keys, key.items, key.count);
    if (id == table->by_key.count)
        vector_push(&table->by_key, nullptr);
    struct module *known = table->by_key.items[id];
    if (known && (table->find_file || (known->file && !is_outdated(known, mapping))))
        return known;

    bool is_vdso = equal(mapping->path, "[vdso]");
    size_t length = strlen(mapping->path);
    AUTO_FREE char *path = string_copy_part(
        mapping->path,
        length - (ends_with(mapping->path, DELETED_MARK) ? strlen(DELETED_MARK) : 0));
    AUTO_FREE char *build_id = hex_encode(mapping->build_id);
    struct module *module = module_table_add(table, is_vdso ? MODULE_VDSO : MODULE_FILE, path);
    module->record.identity = arena_string(&table->strings, build_id);
    const char *trouble = "";
    module->file = table->find_file
                       ? table->find_file(table->finder, &module->record, mapping, &trouble)
                   : is_vdso ? module_open_own_vdso(mapping)
                             : open_mapped_file(table, module, mapping);
    if (!module->file && *trouble)
        module->record.trouble = trouble;
    if (!module->file && known && !known->file) {
        free(table->all.items[--table->all.count]);
        table->added_since_drop--;
        return known;
    }
    module->rules.file = module->file;
    module->record.unread = !module->file;
    table->by_key.items[id] = module;
    return module;
}

uint32_t module_record_id(struct module_table *table, struct module *module,
                          struct recorder *recorder)
{
    if (module->recorded_id == NONE) {
        if (module->file)
            module->record.identity = elf_file_identity(module->file);
        module->recorded_id = table->recorded_count++;
    }
    if (module->segment != recorder->segment) {
        module->segment = recorder->segment;
        recorder_add_module(recorder, module->recorded_id, &module->record);
    }
    return module->recorded_id;
}

static bool is_still_at_its_path(const struct module *module)
{
    struct stat now;
    const struct stat *then = &module->file->mapping.status;
    return module->record.kind == MODULE_FILE && stat(module->record.path, &now) == 0 &&
           now.st_ino == then->st_ino && now.st_dev == then->st_dev &&
           from_timespec(now.st_mtim) == from_timespec(then->st_mtim);
}

void module_table_rescue(struct module_table *table, const char *result)
{
    AUTO_FREE char *folder = result_path(result, RESULT_BINARIES);
    vector_for (each, &table->all) {
        struct module *module = *each;
        if (module->recorded_id == NONE || !module->file || module->rescued ||
            is_still_at_its_path(module))
            continue;
        module->rescued = true;
        AUTO_FREE char *copy = result_path(folder, module->record.identity);
        if (access(copy, F_OK) == 0 || failed(folder_make(folder, 0777)))
            continue;
        /* The copy is no more readable than the original. Finalize reports one that is missing. */
        mode_t mode = module->record.kind == MODULE_FILE
                          ? (module->file->mapping.status.st_mode & 0044) | 0600
                          : 0644;
        error_destroy(file_replace(copy, &module->file->image, 1, mode));
    }
}

void module_table_drop_unused(struct module_table *table)
{
    struct module_table kept = {.recorded_count = table->recorded_count,
                                .find_file = table->find_file,
                                .finder = table->finder};
    vector_for (module, &table->all)
        (*module)->is_in_use |= (*module)->is_pinned;
    for (size_t id = 0; id < table->by_key.count; id++) {
        struct bytes key = table->keys.values.items[id];
        if (table->by_key.items[id]->is_in_use) {
            intern(&kept.keys, key.data, key.size);
            vector_push(&kept.by_key, table->by_key.items[id]);
        }
    }
    size_t unused = 0;
    vector_for (each, &table->all) {
        struct module *module = *each;
        if (!module->is_in_use) {
            table->all.items[unused++] = module;
            continue;
        }
        module->is_in_use = false;
        module->record.path = arena_string(&kept.strings, module->record.path);
        module->record.identity = arena_string(&kept.strings, module->record.identity);
        module->record.trouble = arena_string(&kept.strings, module->record.trouble);
        kept.snapshot_bytes += module->is_snapshot ? module->file->image.size : 0;
        vector_push(&kept.all, module);
    }
    table->all.count = unused;
    module_table_deinit(table);
    *table = kept;
}

void module_table_deinit(struct module_table *table)
{
    vector_for (module, &table->all) {
        rule_source_deinit(&(*module)->rules);
        elf_file_destroy((*module)->file);
        map_deinit(&(*module)->locations);
        vector_deinit(&(*module)->data.symbols);
        free(*module);
    }
    vector_deinit(&table->all);
    vector_deinit(&table->by_key);
    intern_table_deinit(&table->keys);
    arena_deinit(&table->strings);
}
