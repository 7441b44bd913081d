/* Writes archives. After any failure, the path is as it was before. */
#pragma once

#include "project/members.h"

/* The result's own name, without its folder or an archive's extension. The caller frees it. */
char *archive_stem(const char *result);

/* An error if anything has that path. */
[[nodiscard]] struct error *check_archive_is_new(const char *path);
/* The archive is no more readable than the least readable of its members. It sorts them. */
[[nodiscard]] struct error *pack_new_archive(const char *path, struct members *members);
/* Packs the archive's unpacked copy in its place. */
[[nodiscard]] struct error *repack_archive(const char *path);
