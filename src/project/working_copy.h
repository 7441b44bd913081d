/*
 * A private folder that stands in for an archive, or for a result that cannot be written. While
 * it lasts, result_path leads into it from the original's name. Zeroed is none.
 */
#pragma once

#include "project/members.h"
#include "project/scratch.h"

struct working_copy {
    struct scratch folder;
    char *name;
};

[[nodiscard]] struct error *working_copy_of_archive(struct working_copy *copy, const char *path);
[[nodiscard]] struct error *working_copy_of_members(struct working_copy *copy, const char *result,
                                                    const struct members *members);
void working_copy_deinit(struct working_copy *copy);

/* Puts the original's name in the message, where it has the copy's. null stays null. */
[[nodiscard]] struct error *working_copy_reword(const struct working_copy *copy,
                                                struct error *error);
