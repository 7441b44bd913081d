/* Loads and saves the files that finalize adds to a result. */
#pragma once

#include "base/intern.h"
#include "result/container.h"

/* The shares of a job whose files a store has taken in. Zeroed is none. */
struct absorbed_shares {
    struct intern_table names;
    bool has_unsaved;
};

/* Returns false for a record that makes no sense. */
typedef bool stored_record_reader(void *context, unsigned type, struct cursor *payload);

/*
 * Reads the result's file, and then that of each share which it has not absorbed. An absent file
 * has no records, and a damaged one gives those that are good.
 */
[[nodiscard]] struct error *stored_file_load(const char *result, const char *part,
                                             const char *magic, stored_record_reader *read_record,
                                             void *context, struct absorbed_shares *absorbed,
                                             bool *is_damaged);

/* Takes the writer. */
[[nodiscard]] struct error *stored_file_save(struct container_writer *writer,
                                             const struct absorbed_shares *absorbed,
                                             const char *result, const char *part);

/* The paths of the result's finished shares. The caller owns them. */
string_vector stored_shares(const char *result);
