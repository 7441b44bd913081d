/* The state of results and archives, found without finalizing or writing anything. */
#pragma once

#include "result/recording.h"

struct listed_result {
    char *path;
    const char *status;
    bool is_archive, is_finalized;
    uint64_t size;
    struct error *problem;    /* why it cannot be opened; then there is no outline */
    struct recording outline; /* as recording_init_outline gives it */
};

struct listing {
    struct listed_result *items;
    size_t count, capacity;
};

/* `path` is a result or an archive. */
void listed_result_init(struct listed_result *result, const char *path);
void listed_result_deinit(struct listed_result *result);

/* All in the folder, by name. A result or an archive in its place gives only itself. */
[[nodiscard]] struct error *listing_init(struct listing *listing, const char *folder);
void listing_deinit(struct listing *listing);
