/* The names that finalize has stored in a result. Zeroed is empty. */
#pragma once

#include "profile/stored_file.h"
#include "result/records.h"
#include "symbols/names.h"

struct stored_names {
    VECTOR(struct module_names *) modules;
    struct intern_table keys; /* in the same order */
    struct absorbed_shares absorbed;
    bool is_damaged;
};

/* What a module's names and code are filed under. The caller frees it. */
char *stored_module_key(const struct module_record *module);

/* A result with no names yet gives none. */
[[nodiscard]] struct error *stored_names_load(struct stored_names *store, const char *result);
[[nodiscard]] struct error *stored_names_save(const struct stored_names *store, const char *result);
/* Whether `store` knows any of the other's addresses from a better source. */
bool stored_names_improve_on(const struct stored_names *store, struct stored_names *other);
/* Adds an empty entry if there is none. Several threads may call it. */
struct module_names *stored_names_for(struct stored_names *store, const char *key);
void stored_names_deinit(struct stored_names *store);
