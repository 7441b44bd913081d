/* A result is a folder. This is where its parts are, and how it gets its name. */
#pragma once

#include "base/error.h"

#define RESULT_DATA "data"
#define RESULT_RECORDING RESULT_DATA "/0.rec"
#define RESULT_BINARIES "binaries" /* copies that the collector rescued, named by identity */
#define RESULT_NAMES "names"
#define RESULT_CODE "code"
#define RESULT_CACHE "cache"

#define DEFAULT_RESULT_NAME "r@@@{at}"

char *result_path(const char *result, const char *part);
bool is_result(const char *path);

/*
 * Claims a folder for a new result, and gives its path. In the pattern's last part, a run of '@'
 * becomes the next free number and "{at}" the analysis type's code. `was_there` tells whether an
 * empty folder was taken over.
 */
MUST_CHECK struct error *result_create(const char *pattern, const char *type_code, char **path,
                                       bool *was_there);
/* Undoes result_create, for a collection that never started. */
void result_abandon(const char *path, bool was_there);

/* The result that the user means: the one named, or for NULL the newest in `project`. */
MUST_CHECK struct error *result_find(const char *project, const char *name, char **path);

/* The total size of its files. */
uint64_t result_size(const char *result);
