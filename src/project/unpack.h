/* Reads archives: a result's files below one top folder, as tar in zstd. None is trusted. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#define ARCHIVE_EXTENSION ".dwell"

/* Writes the result's files into an empty folder. After a failure, some may be there. */
[[nodiscard]] struct error *unpack_archive(const char *path, const char *folder);

typedef void recording_visitor(void *context, struct bytes recording);
/* Shows each recording, and tells whether names are stored. It writes nothing, and stops early. */
[[nodiscard]] struct error *peek_into_archive(const char *path, recording_visitor *visit,
                                              void *context, bool *has_names);

/* Fails where unpack_archive would refuse the file. `name` is for messages. */
[[nodiscard]] struct error *check_archive(const char *path, const char *name);
