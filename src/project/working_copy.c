#include "project/working_copy.h"

#include <errno.h>
#include <fcntl.h>

#include "project/unpack.h"
#include "result/folder.h"

#define ROOM_ADVICE "Dwell works on a temporary copy. To give it another place, set TMPDIR."

static struct error *working_copy_init(struct working_copy *copy, const char *name)
{
    *copy = (struct working_copy){};
    TRY(error_advise(scratch_init_temporary(&copy->folder, "dwell"), ROOM_ADVICE));
    copy->name = string_copy(name);
    result_redirect(copy->name, copy->folder.path);
    return nullptr;
}

struct error *working_copy_of_archive(struct working_copy *copy, const char *path)
{
    TRY(working_copy_init(copy, path));
    struct error *error = unpack_archive(path, copy->folder.path);
    bool lacks_room = error && (error->number == ENOSPC || error->number == EDQUOT);
    return working_copy_reword(copy, lacks_room ? error_advise(error, ROOM_ADVICE) : error);
}

struct error *working_copy_of_members(struct working_copy *copy, const char *result,
                                      const struct members *members)
{
    TRY(working_copy_init(copy, result));
    vector_for (member, &members->files) {
        const struct stat *status = &member->file.status;
        AUTO_FREE char *path = result_path(result, member->part);
        AUTO_FREE char *parent = path_folder(path);
        TRY(error_advise(folder_make(parent, 0700)
                             ?: file_replace(path, &member->file.bytes, 1, status->st_mode | 0600),
                         ROOM_ADVICE));
        utimensat(AT_FDCWD, path, (struct timespec[]){status->st_atim, status->st_mtim}, 0);
    }
    return nullptr;
}

void working_copy_deinit(struct working_copy *copy)
{
    if (copy->name)
        result_end_redirect(copy->folder.path);
    scratch_deinit(&copy->folder);
    free(TAKE(copy->name));
}

struct error *working_copy_reword(const struct working_copy *copy, struct error *error)
{
    const char *found = error && copy->name ? strstr(error->message, copy->folder.path) : nullptr;
    if (found) {
        AUTO_FREE char *before = error->message;
        error->message = string_format("%.*s%s%s", (int)(found - before), before, copy->name,
                                       found + strlen(copy->folder.path));
    }
    return error;
}
