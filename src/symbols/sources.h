/* Source files: finding them without trusting the result, and telling whether they have changed. */
#pragma once

#include "base/file.h"
#include "symbols/module_code.h"
#include "symbols/search.h"

/*
 * Takes the checksum of each source file for which the compiler gave none. Call it only for a
 * result that the user has just made: it reads the paths that the debug information names.
 */
void stamp_sources(struct module_code *code);

enum source_state {
    SOURCE_NOT_FOUND,
    SOURCE_CHANGED,    /* it differs from what was compiled, or is newer than the binary */
    SOURCE_UNVERIFIED, /* there is no checksum to hold it against */
    SOURCE_MATCHES,
};

struct source_text {
    enum source_state state;
    char *path; /* null if not found */
    /* Empty for a changed file outside the folders that the user named: it may not be shown. */
    struct mapped_file file;
};

/*
 * Finds file number `file` of the module. The result's author chose its path, so a file is given
 * only if its checksum matches, or if it is in a folder that the user named.
 */
void source_text_init(struct source_text *source, struct search_plan *plan,
                      const struct module_code *code, uint32_t file);
void source_text_deinit(struct source_text *source);
