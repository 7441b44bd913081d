/* A result is a folder. This is where its parts are, and how it gets its name. */
#pragma once

#include "base/error.h"

#define RESULT_DATA "data"
#define RESULT_RECORDING RESULT_DATA "/0.rec"
#define RESULT_BINARIES "binaries" /* copies that the collector rescued, named by identity */
#define RESULT_LOG "collector.log"
#define RESULT_NAMES "names"
#define RESULT_CODE "code"
#define RESULT_CACHE "cache"
#define RESULT_SOURCES "sources" /* from an archive, by their paths at the time of the build */

#define DEFAULT_RESULT_NAME "r@@@{at}"

char *result_path(const char *result, const char *part);
bool is_result(const char *path);
char *without_end_slashes(const char *path);

/*
 * Makes result_path lead from `name` into `folder`, so that an unpacked archive is still known by
 * the name that the user gave. Both must last until the end; no other thread may be running.
 */
void result_redirect(const char *name, const char *folder);
void result_end_redirect(const char *folder);

/* By its name. */
bool is_vtune_file(const char *path);
/* The error for another profiler's data. */
MUST_CHECK struct error *foreign_result(const char *path, const char *what);

/*
 * Claims a folder for a new result, and gives its path. In the pattern's last part, a run of '@'
 * becomes the next free number and "{at}" the analysis type's code. `was_there` tells whether an
 * empty folder was taken over.
 */
MUST_CHECK struct error *result_create(const char *pattern, const char *type_code, char **path,
                                       bool *was_there);
/* Undoes result_create, for a collection that never started. */
void result_abandon(const char *path, bool was_there);

/*
 * The result that the user means: the one named, or for NULL the newest in `project`. A name may
 * give a file, for the caller to open as an archive.
 */
MUST_CHECK struct error *result_find(const char *project, const char *name, char **path);

/* The total size of its files. */
uint64_t result_size(const char *result);
