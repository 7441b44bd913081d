/*
 * Remembers, in the user's own cache folder, which large files were found sound, so that they open
 * without being read whole. Any change or copy gives a file another ctime, which nobody can choose.
 */
#pragma once

#include <sys/stat.h>

#include "base/common.h"

void note_checked(const struct stat *file, uint64_t checksum);
bool was_checked(const struct stat *file, uint64_t checksum);
