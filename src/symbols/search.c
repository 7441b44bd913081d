#include "symbols/search.h"

#include <fts.h>

#include "base/text.h"
#include "binary/elf_file.h"

static const struct {
    const char *name;
    unsigned kinds;
} kind_names[] = {
    {"all", SEARCH_ALL},
    {"bin", SEARCH_BINARIES},
    {"sym", SEARCH_SYMBOLS},
    {"src", SEARCH_SOURCES},
};

void search_plan_add_folder(struct search_plan *plan, struct search_folder folder)
{
    AUTO_FREE char *path = realpath(folder.path, nullptr);
    if (!path || !is_folder(path))
        return;
    vector_for (known, &plan->folders)
        if (equal(known->path, path) && known->kinds == folder.kinds &&
            known->is_recursive == folder.is_recursive &&
            known->has_priority == folder.has_priority &&
            known->is_in_result == folder.is_in_result)
            return;
    folder.path = arena_string(&plan->strings, path);
    vector_push(&plan->folders, folder);
}

/* Reads "kind:flags=" into the folder, and gives what follows; or the option, if it has none. */
static const char *read_prefix(const char *option, struct search_folder *folder)
{
    for (size_t i = 0; i < COUNT_OF(kind_names); i++) {
        size_t length = strlen(kind_names[i].name);
        if (strncasecmp(option, kind_names[i].name, length) != 0)
            continue;
        const char *flags = option + length;
        size_t flag_count = *flags == ':' ? strspn(flags, ":prPR") : 0;
        if (flags[flag_count] != '=')
            break;
        folder->kinds = kind_names[i].kinds;
        folder->has_priority = strcspn(flags, "pP") < flag_count;
        folder->is_recursive = strcspn(flags, "rR") < flag_count;
        return flags + flag_count + 1;
    }
    return option;
}

struct error *search_plan_add(struct search_plan *plan, const char *option, unsigned kinds)
{
    struct search_folder folder = {.kinds = kinds};
    const char *list = is_folder(option) ? option : read_prefix(option, &folder);
    CLEANUP(string_vector_deinit) string_vector paths = {};
    if (is_folder(list))
        vector_push(&paths, string_copy(list));
    else
        paths = text_split(list, ":");
    if (!paths.count)
        return error_new("the search folder '%s' names no folder.", option);
    struct error *error = nullptr;
    vector_for (path, &paths) {
        /* The shell does not expand a tilde after "=" or ":". */
        const char *home = getenv("HOME");
        AUTO_FREE char *expanded = home && starts_with(*path, "~/")
                                       ? string_format("%s%s", home, *path + 1)
                                       : string_copy(*path);
        if (!is_folder(expanded) && !error)
            error =
                error_new("the search folder %s %s.\n"
                          "Give folders as DIR, DIR1:DIR2 or all|bin|sym|src[:p][:r]=DIR.",
                          expanded, access(expanded, F_OK) == 0 ? "is a file" : "does not exist");
        folder.path = expanded;
        search_plan_add_folder(plan, folder);
    }
    return error;
}

char *search_folder_option(const struct search_folder *folder)
{
    size_t kind = 0;
    while (kind + 1 < COUNT_OF(kind_names) && kind_names[kind].kinds != folder->kinds)
        kind++;
    return string_format("%s%s%s=%s", kind_names[kind].name, folder->has_priority ? ":p" : "",
                         folder->is_recursive ? ":r" : "", folder->path);
}

void search_plan_deinit(struct search_plan *plan)
{
    vector_for (folder, &plan->folders)
        vector_deinit(&folder->entries);
    vector_deinit(&plan->folders);
    arena_deinit(&plan->strings);
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void list_files(struct search_plan *plan, struct search_folder *folder)
{
    char *roots[] = {(char *)folder->path, nullptr};
    FTS *walk = folder->is_listed
                    ? nullptr
                    : fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, by_name);
    folder->is_listed = true;
    if (!walk)
        return;
    for (FTSENT *entry; (entry = fts_read(walk));) {
        bool is_directory = entry->fts_info == FTS_D || entry->fts_info == FTS_DP;
        if (!is_directory)
            vector_push(&folder->entries, {arena_string(&plan->strings, entry->fts_path), nullptr});
        else if ((entry->fts_level && !folder->is_recursive) || equal(entry->fts_name, ".git") ||
                 equal(entry->fts_path, "/proc") || equal(entry->fts_path, "/sys"))
            fts_set(walk, entry, FTS_SKIP);
    }
    fts_close(walk);
}

static const char *identity_of(struct search_plan *plan, const char *path)
{
    CLEANUP(elf_file_destroy_at) struct elf_file *file = nullptr;
    if (failed(elf_file_open(path, &file)) || (file->header.e_type == ET_REL && !file->build_id))
        return "";
    return arena_string(&plan->strings, elf_file_identity(file));
}

void search_by_identity(struct search_plan *plan, struct search_folder *folder,
                        const char *identity, path_list *found)
{
    pthread_mutex_lock(&plan->lock);
    list_files(plan, folder);
    vector_for (entry, &folder->entries) {
        if (!entry->identity)
            entry->identity = identity_of(plan, entry->path);
        if (equal(entry->identity, identity))
            vector_push(found, entry->path);
    }
    pthread_mutex_unlock(&plan->lock);
}

void search_by_name(struct search_plan *plan, struct search_folder *folder, const char *name,
                    path_list *found)
{
    pthread_mutex_lock(&plan->lock);
    list_files(plan, folder);
    vector_for (entry, &folder->entries)
        if (equal(path_name(entry->path), name))
            vector_push(found, entry->path);
    pthread_mutex_unlock(&plan->lock);
}
