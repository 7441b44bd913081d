/* Files from debuginfod servers. `kind` is "debuginfo" or "executable". */
#pragma once

#include "base/error.h"

/* Where the client's local cache would hold the file; null with no cache. Nothing is downloaded. */
char *debuginfod_cached_path(const char *build_id, const char *kind);

/* Asks the servers in DEBUGINFOD_URLS, and gives the path of the downloaded file. */
[[nodiscard]] struct error *debuginfod_download(const char *build_id, const char *kind,
                                                char **path);
