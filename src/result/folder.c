#include "result/folder.h"

#include <ctype.h>
#include <errno.h>
#include <fts.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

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

static bool stat_recording(const char *path, struct stat *status)
{
    AUTO_FREE char *recording = result_path(path, RESULT_RECORDING);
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

/* One past the highest number in use, whatever the type of that result. */
static unsigned long next_number(const char *pattern, const char *counter)
{
    AUTO_FREE char *folder = path_folder(pattern);
    const char *prefix = path_name(pattern);
    size_t length = (size_t)(counter - prefix);
    CLEANUP(string_vector_deinit) string_vector names = folder_list(folder);
    unsigned long next = 0;
    vector_for (name, &names) {
        if (strncmp(*name, prefix, length) != 0 || !isdigit((uint8_t)(*name)[length]))
            continue;
        AUTO_FREE char *data = string_format("%s/%s/" RESULT_DATA, folder, *name);
        unsigned long number = strtoul(*name + length, NULL, 10);
        if (number >= next && is_folder(data))
            next = number + 1;
    }
    return next;
}

static struct error *cannot_create(const char *path)
{
    struct error *error = error_from_errno("cannot create the result %s", path);
    return error_advise(error, "Name a place where you can write: -r DIR");
}

/* Making the data folder is the claim: of two collectors, only one succeeds. */
static struct error *claim(const char *path, bool may_exist, bool *was_there)
{
    *was_there = mkdir(path, 0777) != 0;
    if (*was_there && (errno != EEXIST || !may_exist))
        return cannot_create(path);
    CLEANUP(string_vector_deinit) string_vector contents = folder_list(path);
    if (contents.count || !is_folder(path))
        return error_new("%s already exists%s, and is never overwritten.\n"
                         "Name another folder with -r, or leave -r out to get a new name.",
                         path, is_result(path) ? " as a result" : "");
    AUTO_FREE char *data = result_path(path, RESULT_DATA);
    return mkdir(data, 0777) == 0 ? NULL : cannot_create(path);
}

struct error *result_create(const char *pattern, const char *type_code, char **path,
                            bool *was_there)
{
    AUTO_FREE char *name = with_type_code(pattern, type_code);
    AUTO_FREE char *folder = path_folder(name);
    TRY(error_advise(folder_make(folder, 0777), "Name a place where you can write: -r DIR"));
    const char *counter = strchr(path_name(name), '@');
    int width = counter ? (int)strspn(counter, "@") : 0;
    /* A single '@' is more likely part of a name, such as user@host. */
    if (width < 2) {
        TRY(claim(name, true, was_there));
        *path = TAKE(name);
        return NULL;
    }
    for (unsigned long number = next_number(name, counter);; number++) {
        AUTO_FREE char *numbered = string_format("%.*s%0*lu%s", (int)(counter - name), name, width,
                                                 number, counter + width);
        struct error *error = claim(numbered, false, was_there);
        if (!error)
            *path = TAKE(numbered);
        if (!error || error->number != EEXIST)
            return error;
        error_destroy(error);
    }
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
    *path = NULL;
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
        return NULL;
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

struct error *result_find(const char *project, const char *name, char **path)
{
    if (!name)
        return find_newest(project, path);
    AUTO_FREE char *given = path_within(project, name);
    /* VTune's scripts name a marker file inside the result. */
    bool is_marker = is_vtune_marker(given) && !is_folder(given);
    AUTO_FREE char *folder = is_marker ? path_folder(given) : without_end_slashes(given);
    struct stat status;
    if ((stat(folder, &status) == 0 && S_ISREG(status.st_mode)) ||
        stat_recording(folder, &status)) {
        *path = TAKE(folder);
        return NULL;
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
    char *roots[] = {(char *)result, NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    if (!walk)
        return 0;
    uint64_t size = 0;
    for (FTSENT *entry; (entry = fts_read(walk));)
        if (entry->fts_info == FTS_F)
            size += (uint64_t)entry->fts_statp->st_size;
    fts_close(walk);
    return size;
}
