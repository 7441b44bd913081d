#include "result/folder.h"

#include <ctype.h>
#include <errno.h>
#include <fts.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/sort.h"
#include "base/text.h"
#include "result/container.h"
#include "result/launcher.h"

struct redirect {
    const char *name, *folder;
};
static VECTOR(struct redirect) redirects;

void result_redirect(const char *name, const char *folder)
{
    vector_push(&redirects, {name, folder});
}

void result_end_redirect(const char *folder)
{
    size_t kept = 0;
    vector_for (redirect, &redirects)
        if (!equal(redirect->folder, folder))
            redirects.items[kept++] = *redirect;
    redirects.count = kept;
}

char *result_path(const char *result, const char *part)
{
    const char *folder = result;
    vector_for (redirect, &redirects)
        if (equal(redirect->name, result))
            folder = redirect->folder;
    return string_format("%s/%s", folder, part);
}

char *result_recording_path(const char *result, uint32_t number)
{
    AUTO_FREE char *part = string_format(RESULT_DATA "/%u.rec", number);
    return result_path(result, part);
}

static uint32_t number_of_file(const char *name)
{
    char *end;
    unsigned long number = strtoul(name, &end, 10);
    bool is_plain = isdigit((uint8_t)*name) && (*name != '0' || end == name + 1);
    return is_plain && equal(end, ".rec") && number < MOST_RANKS ? (uint32_t)number : NONE;
}

uint32_t result_recording_number(const char *part)
{
    return starts_with(part, RESULT_DATA "/") ? number_of_file(part + sizeof RESULT_DATA) : NONE;
}

u32_vector result_recordings(const char *result)
{
    AUTO_FREE char *data = result_path(result, RESULT_DATA);
    CLEANUP(string_vector_deinit) string_vector names = folder_list(data);
    u32_vector numbers = {};
    vector_for (name, &names)
        if (number_of_file(*name) != NONE)
            vector_push(&numbers, number_of_file(*name));
    return numbers;
}

char *result_first_recording(const char *result)
{
    AUTO_FREE char *usual = result_recording_path(result, 0);
    if (access(usual, F_OK) == 0)
        return TAKE(usual);
    AUTO_VECTOR u32_vector numbers = result_recordings(result);
    return numbers.count ? result_recording_path(result, numbers.items[0]) : TAKE(usual);
}

struct error *result_read_head(const char *result, uint32_t number, struct recording *head)
{
    *head = (struct recording){};
    AUTO_FREE char *path = result_recording_path(result, number);
    CLEANUP(mapped_file_deinit) struct mapped_file file;
    TRY(mapped_file_init(&file, path));
    struct bytes start = file.bytes, chunk = container_first_chunk(file.bytes);
    if (chunk.size)
        start.size = (size_t)(chunk.data - start.data) + chunk.size;
    return recording_init_outline(head, start, path);
}

static bool stat_recording(const char *path, struct stat *status)
{
    AUTO_FREE char *recording = result_first_recording(path);
    return stat(recording, status) == 0;
}

bool is_result(const char *path)
{
    struct stat status;
    return stat_recording(path, &status);
}

char *without_end_slashes(const char *path)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return string_copy_part(path, length);
}

static char *with_type_code(const char *pattern, const char *type_code)
{
    AUTO_FREE char *path = without_end_slashes(pattern);
    const char *mark = strstr(path_name(path), "{at}");
    if (!mark)
        return TAKE(path);
    return string_format("%.*s%s%s", (int)(mark - path), path, type_code, mark + strlen("{at}"));
}

/* In order, whatever the types of those results. */
static u64_vector numbers_in_use(const char *pattern, const char *counter)
{
    AUTO_FREE char *folder = path_folder(pattern);
    const char *prefix = path_name(pattern);
    size_t length = (size_t)(counter - prefix);
    CLEANUP(string_vector_deinit) string_vector names = folder_list(folder);
    u64_vector numbers = {};
    vector_for (name, &names) {
        if (strncmp(*name, prefix, length) != 0 || !isdigit((uint8_t)(*name)[length]))
            continue;
        AUTO_FREE char *data = string_format("%s/%s/" RESULT_DATA, folder, *name);
        if (is_folder(data))
            vector_push(&numbers, strtoul(*name + length, nullptr, 10));
    }
    vector_sort_by_leading_key(&numbers);
    return numbers;
}

struct error *result_cannot_create(const char *path)
{
    struct error *error = error_from_errno("cannot create the result %s", path);
    return error_advise(error, "Name a place where you can write: -r DIR");
}

struct error *result_exists_already(const char *path)
{
    struct error *error =
        error_new("%s already exists%s, and is never overwritten.\n"
                  "Name another folder with -r, or leave -r out to get a new name.",
                  path, is_result(path) ? " as a result" : "");
    error->number = EEXIST;
    return error;
}

/* Making the data folder is the claim: of two collectors, only one succeeds. */
static struct error *claim(const char *path, bool may_exist, void *context)
{
    bool *was_there = context;
    *was_there = mkdir(path, 0777) != 0;
    if (*was_there && (errno != EEXIST || !may_exist))
        return result_cannot_create(path);
    CLEANUP(string_vector_deinit) string_vector contents = folder_list(path);
    if (contents.count || !is_folder(path))
        return result_exists_already(path);
    AUTO_FREE char *data = result_path(path, RESULT_DATA);
    return mkdir(data, 0777) == 0 ? nullptr : result_cannot_create(path);
}

static char *with_number(const char *name, const char *counter, unsigned long number)
{
    int width = (int)strspn(counter, "@");
    return string_format("%.*s%0*lu%s", (int)(counter - name), name, width, number,
                         counter + width);
}

static char *find_recognized(const char *name, const char *counter,
                             const struct result_claimant *claimant)
{
    AUTO_VECTOR u64_vector numbers = numbers_in_use(name, counter);
    vector_for (number, &numbers) {
        AUTO_FREE char *numbered = with_number(name, counter, *number);
        if (claimant->recognizes(numbered, claimant->context))
            return TAKE(numbered);
    }
    return nullptr;
}

struct error *result_choose(const char *pattern, const char *type_code,
                            const struct result_claimant *claimant, char **path)
{
    AUTO_FREE char *name = with_type_code(pattern, type_code);
    AUTO_FREE char *folder = path_folder(name);
    TRY(error_advise(folder_make(folder, 0777), "Name a place where you can write: -r DIR"));
    const char *counter = strchr(path_name(name), '@');
    /* A single '@' is more likely part of a name, such as user@host. */
    if (!counter || counter[1] != '@') {
        TRY(claimant->claim(name, true, claimant->context));
        *path = TAKE(name);
        return nullptr;
    }
    /* In this order, a result that appears meanwhile is either recognized or tried. */
    AUTO_VECTOR u64_vector used = numbers_in_use(name, counter);
    if (claimant->recognizes && (*path = find_recognized(name, counter, claimant)))
        return nullptr;
    for (unsigned long number = used.count ? vector_last(&used) + 1 : 0;; number++) {
        AUTO_FREE char *numbered = with_number(name, counter, number);
        struct error *error = claimant->claim(numbered, false, claimant->context);
        if (!error)
            *path = TAKE(numbered);
        if (!error || error->number != EEXIST)
            return error;
        error_destroy(error);
    }
}

struct error *result_create(const char *pattern, const char *type_code, char **path,
                            bool *was_there)
{
    return result_choose(pattern, type_code, &(struct result_claimant){claim, nullptr, was_there},
                         path);
}

void result_abandon(const char *path, bool was_there)
{
    AUTO_FREE char *data = result_path(path, RESULT_DATA);
    folder_remove(data);
    if (!was_there)
        rmdir(path);
}

static struct error *find_newest(const char *project, char **path)
{
    CLEANUP(string_vector_deinit) string_vector names = folder_list(project);
    uint64_t newest = 0;
    *path = nullptr;
    vector_for (name, &names) {
        AUTO_FREE char *candidate = path_within(project, *name);
        struct stat status;
        if (!stat_recording(candidate, &status) || from_timespec(status.st_mtim) < newest)
            continue;
        newest = from_timespec(status.st_mtim);
        free(*path);
        *path = TAKE(candidate);
    }
    if (!*path && is_result(project))
        *path = string_copy(project);
    if (*path)
        return nullptr;
    return error_new("there is no result in %s.\n"
                     "Name one with -r DIR, or make one: dwell collect hotspots -- PROGRAM",
                     equal(project, ".") ? "this folder" : project);
}

static bool is_vtune_marker(const char *path)
{
    return ends_with(path, ".vtune") || ends_with(path, ".amplxe");
}

bool is_vtune_file(const char *path)
{
    return is_vtune_marker(path) || ends_with(path, ".tb6") || ends_with(path, ".tb7");
}

static bool is_vtune_result(const char *folder)
{
    CLEANUP(string_vector_deinit) string_vector names = folder_list(folder);
    vector_for (name, &names)
        if (is_vtune_file(*name))
            return true;
    return false;
}

struct error *foreign_result(const char *path, const char *what)
{
    return error_new("%s is %s, which this version of Dwell does not import.\n"
                     "Open it with the tool that made it, or collect again: "
                     "dwell collect hotspots -- PROGRAM",
                     path, what);
}

static bool is_claimed_only(const char *folder)
{
    AUTO_FREE char *data = result_path(folder, RESULT_DATA);
    AUTO_VECTOR u32_vector recordings = result_recordings(folder);
    struct stat status;
    return recordings.count == 1 ? stat_recording(folder, &status) && !status.st_size
                                 : !recordings.count && access(data, R_OK | X_OK) == 0;
}

struct error *result_find(const char *project, const char *name, char **path)
{
    if (!name)
        return find_newest(project, path);
    AUTO_FREE char *given = path_within(project, name);
    /* VTune's scripts name a marker file inside the result. */
    bool is_marker = is_vtune_marker(given) && !is_folder(given);
    AUTO_FREE char *folder = is_marker ? path_folder(given) : without_end_slashes(given);
    if (is_claimed_only(folder))
        return error_new("%s has nothing recorded: its collector had not yet started the program, "
                         "or this copy is incomplete.\nCollect again, or copy the result again.",
                         folder);
    struct stat status;
    if ((stat(folder, &status) == 0 && S_ISREG(status.st_mode)) ||
        stat_recording(folder, &status)) {
        *path = TAKE(folder);
        return nullptr;
    }
    if (errno == EACCES || stat(folder, &status) != 0)
        return error_advise(error_from_errno("cannot open the result %s", folder),
                            "Check the name, or leave -r out to read the newest result here.");
    if (is_vtune_result(folder))
        return foreign_result(folder, "a VTune result");
    return error_new("%s is not a Dwell result, or is a damaged one: it has no " RESULT_RECORDING
                     ".\nName the folder that dwell collect made, copied whole.",
                     folder);
}

uint64_t result_size(const char *result)
{
    char *roots[] = {(char *)result, nullptr};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, nullptr);
    if (!walk)
        return 0;
    uint64_t size = 0;
    for (FTSENT *entry; (entry = fts_read(walk));)
        if (entry->fts_info == FTS_F)
            size += (uint64_t)entry->fts_statp->st_size;
    fts_close(walk);
    return size;
}
