/* Loads and saves the files that finalize adds to a result. */
#pragma once

#include "result/container.h"

/* Returns false for a record that makes no sense. */
typedef bool stored_record_reader(void *context, unsigned type, struct cursor *payload);

/* An absent file has no records, and a damaged one gives those that are good. */
MUST_CHECK struct error *stored_file_load(const char *result, const char *part, const char *magic,
                                          stored_record_reader *read_record, void *context,
                                          bool *is_damaged);

/* Takes the writer. */
MUST_CHECK struct error *stored_file_save(struct container_writer *writer, const char *result,
                                          const char *part);
