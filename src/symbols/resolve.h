/* Finds a module's files, and adds what they say of the addresses to its names and code. */
#pragma once

#include "symbols/module_code.h"
#include "symbols/names.h"
#include "symbols/search.h"

struct resolve_request {
    const char *identity, *path;
    bool is_vdso;
    bool has_file_offsets; /* in place of addresses; the names are then kept by offset too */
    u64_vector addresses;  /* sorted and distinct */
    /* Told from any thread; the counts add up to that of the addresses. */
    void (*on_progress)(void *context, size_t addresses);
    void *progress_context;
};

void resolve_module(const struct resolve_request *request, struct search_plan *plan,
                    struct module_names *names, struct module_code *code);
