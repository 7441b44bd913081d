/* A result is a folder. This is where its parts are, and how it gets its name. */
#pragma once

#include "base/error.h"
#include "result/recording.h"

#define RESULT_DATA "data"
#define RESULT_RECORDING RESULT_DATA "/0.rec"
#define RESULT_JOB_PREFIX "job-"   /* in the data folder: marks the job that may write there */
#define RESULT_SHARES "shares"     /* names and code that one host, or one task, looked up */
#define RESULT_WORK "work"         /* while a job's processes are at work */
#define RESULT_BINARIES "binaries" /* copies that the collector rescued, named by identity */
#define RESULT_LOG "collector.log"
#define RESULT_NAMES "names"
#define RESULT_CODE "code"
#define RESULT_CACHE "cache"
#define RESULT_SOURCES "sources" /* from an archive, by their paths at the time of the build */

#define DEFAULT_RESULT_NAME "r@@@{at}"

char *result_path(const char *result, const char *part);
bool is_result(const char *path);

/* A job has a recording for each rank, by its number. Any other result has just number 0. */
char *result_recording_path(const char *result, uint32_t number);
/* The number of the recording that the part is, or NONE. */
uint32_t result_recording_number(const char *part);
/* In order. */
u32_vector result_recordings(const char *result);
/* The path of the lowest-numbered one. */
char *result_first_recording(const char *result);
/* An outline of just the first chunk, which has the facts. */
[[nodiscard]] struct error *result_read_head(const char *result, uint32_t number,
                                             struct recording *head);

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
[[nodiscard]] struct error *foreign_result(const char *path, const char *what);

/*
 * Claims a folder for a new result, and gives its path. In the pattern's last part, a run of '@'
 * becomes the next free number and "{at}" the analysis type's code. `was_there` tells whether an
 * empty folder was taken over.
 */
[[nodiscard]] struct error *result_create(const char *pattern, const char *type_code, char **path,
                                          bool *was_there);

struct result_claimant {
    /* Fails with EEXIST if the folder is another's. */
    struct error *(*claim)(const char *path, bool may_exist, void *context);
    /* Whether a numbered result that is there already is the one wanted. May be null. */
    bool (*recognizes)(const char *path, void *context);
    void *context;
};
/* As result_create, with another way to claim the folder. */
[[nodiscard]] struct error *result_choose(const char *pattern, const char *type_code,
                                          const struct result_claimant *claimant, char **path);
[[nodiscard]] struct error *result_cannot_create(const char *path);
[[nodiscard]] struct error *result_exists_already(const char *path);

/* Undoes result_create, for a collection that never started. */
void result_abandon(const char *path, bool was_there);

/*
 * The result that the user means: the one named, or for null the newest in `project`. A name may
 * give a file, for the caller to open as an archive.
 */
[[nodiscard]] struct error *result_find(const char *project, const char *name, char **path);

/* The total size of its files. */
uint64_t result_size(const char *result);
