/* Whole-file input and output, and paths. */
#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/error.h"

static inline void close_at(const int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
}
#define AUTO_CLOSE CLEANUP(close_at)

struct mapped_file {
    struct bytes bytes;
    struct stat status;
};

/*
 * Maps a regular file; anything else, such as a FIFO that would block, is refused.
 * If the file is later cut short, the missing pages read as zeros.
 */
[[nodiscard]] struct error *mapped_file_init(struct mapped_file *file, const char *path);
void mapped_file_deinit(struct mapped_file *file);

/* Appends all of a file, or as much as could be read. */
bool file_read(const char *path, struct buffer *out);

/* The text of a small file, such as those in /proc, without its last line end; or null. */
char *file_read_text(const char *path_format, ...) PRINTF_LIKE(1);

/* In such a file, the value on the first line that starts with `key`; or null. */
char *file_read_field(const char *key, const char *path_format, ...) PRINTF_LIKE(2);

/* Leaves errno set on failure. */
[[nodiscard]] bool file_write_all(int descriptor, struct bytes bytes);

/* A new name beside the path, for a file that will replace it. */
char *file_draft_path(const char *path);

/* Replaces the file with the parts, end to end. Readers see the old file or the new, whole. */
[[nodiscard]] struct error *file_replace(const char *path, const struct bytes *parts, size_t count,
                                         mode_t mode);

/* Makes the folder and those above it. */
[[nodiscard]] struct error *folder_make(const char *path, mode_t mode);
/* Removes the folder and all in it, following no links. */
void folder_remove(const char *path);
/* The names in a folder, sorted; none if it cannot be read. The caller owns them. */
string_vector folder_list(const char *path);
bool is_folder(const char *path);

/* The part after the last slash. */
const char *path_name(const char *path);
/* The part before the last slash, or ".". */
char *path_folder(const char *path);

/* `path` as seen from `folder`. */
char *path_within(const char *folder, const char *path);
/* The same, with "." and ".." worked out by the text alone. */
char *path_join(const char *folder, const char *path);

enum user_folder {
    USER_CACHE,
    USER_STATE,
};
/* Where this user's file of that name belongs, by the XDG rules; null with no home. */
char *user_file_path(enum user_folder folder, const char *name);
/* As file_replace, making the folders above it, for this user's eyes only. */
[[nodiscard]] struct error *user_file_replace(const char *path, const struct bytes *parts,
                                              size_t count);
