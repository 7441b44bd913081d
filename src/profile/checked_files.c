#include "profile/checked_files.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#define LEAST_SIZE (32 * MIB)
/* Files share this many notes, so these do not pile up. */
#define NOTE_COUNT 256

static char *note_path(const struct stat *file, uint64_t checksum)
{
    AUTO_FREE char *name = string_format("checked/%" PRIu64, checksum % NOTE_COUNT);
    return (uint64_t)file->st_size >= LEAST_SIZE ? user_file_path(USER_CACHE, name) : nullptr;
}

static char *describe(const struct stat *file, uint64_t checksum)
{
    return string_format("%" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIx64, checksum,
                         (uint64_t)file->st_ino, (uint64_t)file->st_size,
                         from_timespec(file->st_ctim));
}

void note_checked(const struct stat *file, uint64_t checksum)
{
    AUTO_FREE char *path = note_path(file, checksum);
    AUTO_FREE char *note = describe(file, checksum);
    if (path)
        error_destroy(user_file_replace(path, (struct bytes[]){bytes_of(note)}, 1));
}

bool was_checked(const struct stat *file, uint64_t checksum)
{
    AUTO_FREE char *path = note_path(file, checksum);
    AUTO_FREE char *note = path ? file_read_text("%s", path) : nullptr;
    AUTO_FREE char *expected = describe(file, checksum);
    return note && equal(note, expected);
}
