#include "symbols/locate.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <libdeflate.h>

#include "base/text.h"
#include "binary/debug_sections.h"
#include "symbols/debuginfod.h"

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"
#define SHOWN_DIGITS 8

struct hunt {
    struct search_plan *plan;
    struct wanted_build wanted;
    struct module_names *names;
    struct module_files *files;
    struct intern_table tried;
    const char *link_name; /* from the binary's debug link */
    GElf_Word link_checksum;
};

static bool is_done(const struct hunt *hunt)
{
    return hunt->files->debug && (hunt->files->binary || hunt->wanted.needs_only_dwarf);
}

static bool has_build_id(const struct hunt *hunt)
{
    return strlen(hunt->wanted.identity) > 2 &&
           !starts_with(hunt->wanted.identity, CONTENT_IDENTITY_PREFIX);
}

static void note(struct hunt *hunt, const char *place, const char *outcome, bool is_wrong_build)
{
    vector_push(&hunt->names->notes, {names_add_string(hunt->names, place),
                                      names_add_string(hunt->names, outcome), is_wrong_build});
}

static bool is_wanted(const struct hunt *hunt, struct elf_file *file)
{
    if (has_build_id(hunt) || file->build_id)
        return file->build_id && equal(file->build_id, hunt->wanted.identity);
    return equal(elf_file_identity(file), hunt->wanted.identity) ||
           (hunt->files->binary && !hunt->files->symbols &&
            elf_files_load_alike(hunt->files->binary, file)) ||
           (hunt->link_name &&
            libdeflate_crc32(0, file->image.data, file->image.size) == hunt->link_checksum);
}

static void note_wrong_build(struct hunt *hunt, const struct elf_file *file)
{
    AUTO_FREE char *outcome =
        has_build_id(hunt) && file->build_id
            ? string_format("is a different build (%.*s..., the run used %.*s...)", SHOWN_DIGITS,
                            file->build_id, SHOWN_DIGITS, hunt->wanted.identity)
            : string_copy("is a different build (its contents differ)");
    note(hunt, file->path, outcome, true);
}

static void take(struct hunt *hunt, struct elf_file *file)
{
    struct module_files *files = hunt->files;
    bool has_symbols = elf_file_section(file, ".symtab");
    bool has_dwarf = elf_file_has_debug_section(file, DEBUG_INFO) ||
                     (hunt->wanted.needs_only_dwarf && elf_file_has_debug_section(file, DEBUG_STR));
    vector_push(&files->owned, file);
    if (!files->binary && elf_file_has_code(file)) {
        files->binary = file;
        hunt->link_name = dwelf_elf_gnu_debuglink(file->elf, &hunt->link_checksum);
    }
    if (!files->symbols && has_symbols)
        files->symbols = file;
    if (!files->debug && has_dwarf)
        files->debug = file;
    note(hunt, file->path,
         has_dwarf     ? "matches, and has debug information"
         : has_symbols ? "matches, and has symbols but no debug information"
                       : "matches, but is stripped",
         false);
}

static PRINTF_LIKE(2) void try_path(struct hunt *hunt, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *path = string_vformat(format, arguments);
    va_end(arguments);
    size_t known = hunt->tried.values.count;
    if (is_done(hunt) || intern_string(&hunt->tried, path) < known)
        return;

    struct elf_file *file = nullptr;
    struct error *error = elf_file_open(path, &file);
    if (error) {
        bool is_absent = error->number == ENOENT || error->number == ENOTDIR;
        AUTO_FREE char *reason = string_format("cannot be read (%s)", strerror(error->number));
        note(hunt, path,
             is_absent       ? "does not exist"
             : error->number ? reason
                             : "is not an ELF file",
             false);
        error_destroy(error);
    } else if (is_wanted(hunt, file)) {
        take(hunt, file);
    } else {
        note_wrong_build(hunt, file);
        elf_file_destroy(file);
    }
}

static void try_build_id_tree(struct hunt *hunt, const char *root, const char *below)
{
    const char *id = hunt->wanted.identity;
    AUTO_FREE char *tree = string_format("%s%s/.build-id", root, below);
    if (!has_build_id(hunt) || (*root && !is_folder(tree)))
        return;
    try_path(hunt, "%s/%.2s/%s.debug", tree, id, id + 2);
    if (!hunt->files->binary && !hunt->wanted.needs_only_dwarf)
        try_path(hunt, "%s/%.2s/%s", tree, id, id + 2);
}

/* The places that follow from the binary's path, on this machine or below a sysroot. */
static void try_root(struct hunt *hunt, const char *root)
{
    const char *path = hunt->wanted.path;
    if (*path == '/')
        try_path(hunt, "%s%s", root, path);
    /* A system that is not merged keeps in /lib what a merged one runs from /usr/lib. */
    if (*root && starts_with(path, "/usr/") && !hunt->files->binary)
        try_path(hunt, "%s%s", root, path + strlen("/usr"));
    try_build_id_tree(hunt, root, SYSTEM_DEBUG_FOLDER);
    if (hunt->link_name && *path == '/') {
        AUTO_FREE char *folder = path_folder(path);
        try_path(hunt, "%s" SYSTEM_DEBUG_FOLDER "%s/%s", root, folder, hunt->link_name);
    }
}

static void try_beside_binary(struct hunt *hunt)
{
    if (!hunt->link_name)
        return;
    AUTO_FREE char *found_in = path_folder(hunt->files->binary->path);
    AUTO_FREE char *ran_in = path_folder(hunt->wanted.path);
    const char *folders[] = {found_in, *ran_in == '/' ? ran_in : found_in};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        try_path(hunt, "%s/%s", folders[i], hunt->link_name);
        try_path(hunt, "%s/.debug/%s", folders[i], hunt->link_name);
    }
}

static bool is_sysroot(const struct hunt *hunt, const struct search_folder *folder)
{
    const char *path = hunt->wanted.path;
    AUTO_FREE char *top = string_format(
        "%s/%.*s", folder->path, (int)strcspn(path + (*path == '/'), "/"), path + (*path == '/'));
    AUTO_FREE char *usr = string_format("%s/usr", folder->path);
    AUTO_FREE char *lib = string_format("%s/lib", folder->path);
    return is_folder(top) || is_folder(usr) || is_folder(lib);
}

static void try_folder(struct hunt *hunt, struct search_folder *folder)
{
    if (!folder->is_in_result) {
        try_path(hunt, "%s/%s", folder->path, path_name(hunt->wanted.path));
        if (is_sysroot(hunt, folder))
            try_root(hunt, folder->path);
    }
    try_build_id_tree(hunt, folder->path, "");
    if (is_done(hunt))
        return;
    AUTO_VECTOR path_list found = {};
    search_by_identity(hunt->plan, folder, hunt->wanted.identity, &found);
    if (!found.count && !folder->is_in_result)
        note(hunt, folder->path,
             folder->is_recursive ? "has no file of this build under any name, at any depth"
                                  : "has no file of this build under any name (subfolders need :r)",
             false);
    search_by_name(hunt->plan, folder, path_name(hunt->wanted.path), &found);
    vector_for (path, &found)
        try_path(hunt, "%s", *path);
    found.count = 0;
    if (hunt->link_name)
        search_by_name(hunt->plan, folder, hunt->link_name, &found);
    vector_for (path, &found)
        try_path(hunt, "%s", *path);
}

static void try_folders(struct hunt *hunt, bool with_priority)
{
    vector_for (folder, &hunt->plan->folders)
        if (folder->has_priority == with_priority &&
            (folder->kinds & (SEARCH_BINARIES | SEARCH_SYMBOLS)))
            try_folder(hunt, folder);
}

static void try_debuginfod(struct hunt *hunt, const char *kind)
{
    AUTO_FREE char *cached = debuginfod_cached_path(hunt->wanted.identity, kind);
    struct stat status;
    if (cached && stat(cached, &status) == 0 && status.st_size) {
        try_path(hunt, "%s", cached);
    } else if (hunt->plan->may_download) {
        AUTO_FREE char *path = nullptr;
        struct error *error = debuginfod_download(hunt->wanted.identity, kind, &path);
        if (error)
            note(hunt, "debuginfod:", error->message, false);
        else
            try_path(hunt, "%s", path);
        error_destroy(error);
    }
}

void locate_module_files(struct search_plan *plan, struct wanted_build wanted,
                         struct module_names *names, struct module_files *files)
{
    *files = (struct module_files){};
    struct hunt hunt = {.plan = plan, .wanted = wanted, .names = names, .files = files};
    try_folders(&hunt, true);
    try_root(&hunt, "");
    try_beside_binary(&hunt);
    try_folders(&hunt, false);
    try_beside_binary(&hunt);
    if (has_build_id(&hunt) && !files->debug)
        try_debuginfod(&hunt, "debuginfo");
    if (has_build_id(&hunt) && !files->binary && !wanted.needs_only_dwarf)
        try_debuginfod(&hunt, "executable");
    intern_table_deinit(&hunt.tried);
}

void module_files_deinit(struct module_files *files)
{
    vector_for (file, &files->owned)
        elf_file_destroy(*file);
    vector_deinit(&files->owned);
}
