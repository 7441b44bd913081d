#include "project/import.h"

#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "project/scratch.h"
#include "project/unpack.h"
#include "result/folder.h"

static struct error *move_part(const char *from, const char *to, const char *part)
{
    AUTO_FREE char *old_path = result_path(from, part);
    AUTO_FREE char *new_path = result_path(to, part);
    return rename(old_path, new_path) == 0 ? nullptr
                                           : error_from_errno("cannot write %s", new_path);
}

static struct error *fill_result(const char *archive, const char *result)
{
    AUTO_FREE char *stem = result_path(result, "import");
    CLEANUP(scratch_deinit) struct scratch unpacked;
    TRY(scratch_init_folder(&unpacked, stem));
    TRY(unpack_archive(archive, unpacked.path));
    CLEANUP(string_vector_deinit) string_vector parts = folder_list(unpacked.path);
    struct error *error = nullptr;
    vector_for (part, &parts)
        if (!error && !equal(*part, RESULT_DATA))
            error = move_part(unpacked.path, result, *part);
    /* The recording goes last: it is what makes the folder a result. */
    error = error ?: move_part(unpacked.path, result, RESULT_DATA);
    for (size_t i = 0; error && i < parts.count; i++)
        error_destroy(move_part(result, unpacked.path, parts.items[i]));
    return error;
}

struct error *import_archive(const char *archive, const char *pattern, const char *type_code,
                             char **result)
{
    bool was_there;
    TRY(result_create(pattern, type_code, result, &was_there));
    struct error *error = fill_result(archive, *result);
    if (error)
        result_abandon(*result, was_there);
    return error;
}
