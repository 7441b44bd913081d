/* The file, or standard output, that a command writes to. */
#pragma once

#include "base/error.h"
#include "report/output.h"

/* A file is written beside its place, and takes it only when whole. */
struct destination {
    struct output output;
    char *path, *draft;
};

/* null or "-" is standard output. */
[[nodiscard]] struct error *destination_open(struct destination *destination, const char *path);
/* Takes the error of the writing, if any, and gives back the first failure. */
[[nodiscard]] struct error *destination_close(struct destination *destination, struct error *error);
