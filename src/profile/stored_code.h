/* The code that finalize has stored in a result. Zeroed is empty. */
#pragma once

#include "profile/stored_file.h"
#include "symbols/module_code.h"

struct stored_code {
    VECTOR(struct module_code *) modules;
    struct intern_table keys; /* as stored_module_key gives them, in the same order */
    struct absorbed_shares absorbed;
    bool is_damaged;
};

[[nodiscard]] struct error *stored_code_load(struct stored_code *store, const char *result);
[[nodiscard]] struct error *stored_code_save(const struct stored_code *store, const char *result);
/* Adds an empty entry if there is none. */
struct module_code *stored_code_for(struct stored_code *store, const char *key);
void stored_code_deinit(struct stored_code *store);
