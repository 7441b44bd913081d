#include "project/members.h"

#include <errno.h>
#include <fts.h>

#include "base/text.h"
#include "project/unpack.h"
#include "result/folder.h"

bool members_add(struct members *members, const char *part, struct mapped_file *file)
{
    uint32_t id = intern_string(&members->parts, part);
    bool is_new = id == members->files.count;
    if (is_new)
        vector_push(&members->files, {interned(&members->parts, id), *file});
    else
        mapped_file_deinit(file);
    *file = (struct mapped_file){};
    return is_new;
}

static bool is_dispensable(const char *part)
{
    bool is_draft_or_archive = ends_with(part, ".tmp") || ends_with(part, ARCHIVE_EXTENSION);
    bool is_in_share = starts_with(part, RESULT_SHARES "/");
    return equal(part, RESULT_CACHE) || starts_with(part, RESULT_WORK "/") ||
           (is_in_share && (starts_with(path_name(part), RESULT_CACHE) || strstr(part, ".tmp/"))) ||
           (is_draft_or_archive && !starts_with(part, RESULT_SOURCES "/"));
}

static struct error *add_entry(struct members *members, const FTSENT *entry, const char *part)
{
    if (entry->fts_info == FTS_D || entry->fts_info == FTS_DP || is_dispensable(part))
        return nullptr;
    if (entry->fts_errno) {
        errno = entry->fts_errno;
        return error_from_errno("cannot read %s", entry->fts_path);
    }
    if (entry->fts_info != FTS_F) {
        vector_push(&members->left_out, string_copy(part));
        return nullptr;
    }
    struct mapped_file file;
    TRY(mapped_file_init(&file, entry->fts_path));
    members_add(members, part, &file);
    return nullptr;
}

struct error *members_add_result(struct members *members, const char *result)
{
    AUTO_FREE char *root = result_path(result, ".");
    FTS *walk = fts_open((char *[]){root, nullptr}, FTS_PHYSICAL | FTS_NOCHDIR, nullptr);
    if (!walk)
        return error_from_errno("cannot read %s", result);
    struct error *error = nullptr;
    for (FTSENT *entry; !error && (entry = fts_read(walk));)
        error = add_entry(members, entry, entry->fts_path + strlen(root) + (entry->fts_level > 0));
    fts_close(walk);
    return error;
}

struct error *members_add_recordings(struct members *members, const char *result)
{
    AUTO_VECTOR u32_vector numbers = result_recordings(result);
    vector_for (number, &numbers) {
        AUTO_FREE char *path = result_recording_path(result, *number);
        AUTO_FREE char *part = path_within(RESULT_DATA, path_name(path));
        struct mapped_file file;
        TRY(mapped_file_init(&file, path));
        members_add(members, part, &file);
    }
    return nullptr;
}

void members_deinit(struct members *members)
{
    vector_for (member, &members->files)
        mapped_file_deinit(&member->file);
    vector_deinit(&members->files);
    intern_table_deinit(&members->parts);
    string_vector_deinit(&members->left_out);
}
