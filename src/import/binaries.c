#include "import/binaries.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/text.h"
#include "symbols/locate.h"

static struct elf_file *open_build(const char *path, const char *build_id)
{
    struct elf_file *file = nullptr;
    if (!failed(elf_file_open(path, &file)) && elf_file_has_code(file) &&
        (!build_id || (file->build_id && equal(file->build_id, build_id))))
        return file;
    elf_file_destroy(file);
    return nullptr;
}

/* perf keeps a copy of each binary that it saw samples in. */
static struct elf_file *open_from_perfs_cache(const struct module_record *module)
{
    const char *id = module->identity, *home = getenv("HOME");
    AUTO_FREE char *path = string_format("%s/.debug/.build-id/%.2s/%s/%s", home ?: "", id, id + 2,
                                         module->kind == MODULE_VDSO ? "vdso" : "elf");
    return open_build(path, id);
}

static struct elf_file *open_from_plan(struct search_plan *plan, const struct module_record *module)
{
    struct module_names *notes = module_names_create(module->identity);
    CLEANUP(module_files_deinit) struct module_files files;
    locate_module_files(plan, (struct wanted_build){module->identity, module->path, false}, notes,
                        &files);
    module_names_destroy(notes);
    return files.binary ? open_build(files.binary->path, module->identity) : nullptr;
}

/* A linker's new output often gets the inode of the old, but in another generation. */
static bool is_same_inode(const struct binary_finder *finder, const struct elf_file *file,
                          const struct mapping_event *mapping)
{
    AUTO_CLOSE int descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    uint64_t generation = 0;
    bool has_generation =
        mapping->generation && ioctl(descriptor, FS_IOC_GETVERSION, &generation) == 0;
    return file->mapping.status.st_ino == mapping->inode &&
           from_timespec(file->mapping.status.st_mtim) <= finder->latest_date &&
           (!has_generation || (uint32_t)generation == (uint32_t)mapping->generation);
}

static struct elf_file *open_by_name(struct binary_finder *finder, const char *path)
{
    struct elf_file *file = nullptr;
    vector_for (folder, &finder->plan->folders) {
        if (file || !(folder->kinds & SEARCH_BINARIES))
            continue;
        AUTO_FREE char *below = string_format("%s%s", folder->path, path);
        AUTO_VECTOR path_list found = {};
        vector_push(&found, below);
        search_by_name(finder->plan, folder, path_name(path), &found);
        vector_for (each, &found)
            file = file ?: open_build(*each, nullptr);
    }
    if (file)
        vector_push(&finder->unverified, string_copy(path_name(path)));
    return file;
}

static struct elf_file *open_without_build_id(struct binary_finder *finder, const char *path,
                                              const struct mapping_event *mapping)
{
    struct elf_file *file = open_build(path, nullptr);
    if (file && is_same_inode(finder, file, mapping)) {
        uint64_t boot_date = clock_read(CLOCK_REALTIME) - clock_read(CLOCK_BOOTTIME);
        finder->is_from_here |= finder->lacks_origin && finder->latest_date > boot_date;
        return file;
    }
    elf_file_destroy(file);
    return open_by_name(finder, path);
}

struct elf_file *binary_finder_open(void *context, const struct module_record *module,
                                    const struct mapping_event *mapping, const char **trouble)
{
    struct binary_finder *finder = context;
    bool has_build_id = strlen(module->identity) > 2;
    *trouble = "that build was not on the machine that imported the recording";
    if (module->kind == MODULE_VDSO) {
        struct elf_file *own = module_open_own_vdso(mapping);
        if (own &&
            (has_build_id ? equal(own->build_id ?: "", module->identity) : finder->is_from_here))
            return own;
        elf_file_destroy(own);
        return has_build_id ? open_from_perfs_cache(module) : nullptr;
    }
    if (!has_build_id)
        return open_without_build_id(finder, module->path, mapping);
    return open_build(module->path, module->identity)
               ?: open_from_perfs_cache(module) ?: open_from_plan(finder->plan, module);
}
