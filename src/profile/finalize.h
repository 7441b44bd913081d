/* Resolves a recording's addresses, and stores their names and code in the result. */
#pragma once

#include "profile/stored_names.h"
#include "result/recording.h"
#include "symbols/search.h"

enum finalize_scope {
    FINALIZE_NEW,        /* only addresses that were never tried */
    FINALIZE_INCOMPLETE, /* also every module that better files could improve */
};

struct finalize_options {
    enum finalize_scope scope;
    struct search_plan *plan;
    /* The user has just made this result, so the source paths in it are safe to read. */
    bool is_own_result;
    const char *share; /* if not null, the folder that gets the names and code */
    bool ignores_cache;
    /* Told from any thread; may be null. The last call has `done` equal to `total`. */
    void (*on_progress)(size_t done, size_t total);
};

/*
 * Adds to `names`. If they cannot be stored, as on a full disk, they are good all the same, and
 * `unsaved` gets the reason.
 */
[[nodiscard]] struct error *finalize(const char *result, const struct recording *recording,
                                     const struct finalize_options *options,
                                     struct stored_names *names, struct error **unsaved);
