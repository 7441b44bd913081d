/* Lines and inlined calls for a module's addresses, one compilation unit at a time, in parallel. */
#pragma once

#include <stdatomic.h>

#include "symbols/module_code.h"
#include "symbols/symbol_names.h"

/* A function's contiguous code, with sampled addresses in it. */
struct resolved_piece {
    struct function_extent extent;
    struct code_piece code;
    bool has_rows_claimed;
};

struct resolved_address {
    uint32_t piece;
    enum name_source source;
    uint32_t frame; /* NONE where DWARF names no function; then these two may still be set */
    uint32_t file, line;
};

struct resolution {
    struct search_plan *plan;
    const char *module_path;
    struct module_names *names;
    struct module_code *code;
    u64_vector addresses; /* sorted */
    VECTOR(struct resolved_address) outcomes;
    VECTOR(struct resolved_piece) pieces;
    void (*on_progress)(void *context, size_t addresses);
    void *progress_context;
};

/* Sets the outcomes that DWARF knows of, and the rows of their pieces. */
void resolve_from_dwarf(struct resolution *resolution, const struct elf_file *debug_file);
