/* The files that go into an archive. Zeroed is none. */
#pragma once

#include "base/file.h"
#include "base/intern.h"

struct member {
    const char *part; /* its path in the result */
    struct mapped_file file;
};

struct members {
    VECTOR(struct member) files;
    struct intern_table parts;
    string_vector left_out; /* links and devices, by their paths in the result */
};

/* Takes the file. Of two with one path, the first stays, and the second gives false. */
bool members_add(struct members *members, const char *part, struct mapped_file *file);

/*
 * Adds the result's files, but not what can be rebuilt. It follows no links: in a result from
 * someone else, they could lead to any file of the user's.
 */
[[nodiscard]] struct error *members_add_result(struct members *members, const char *result);
[[nodiscard]] struct error *members_add_recordings(struct members *members, const char *result);
void members_deinit(struct members *members);
