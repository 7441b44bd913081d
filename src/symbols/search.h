/* Where binaries, debug files and sources are looked for. Zeroed is only the usual places. */
#pragma once

#include <pthread.h>

#include "base/arena.h"
#include "base/error.h"

enum search_kind {
    SEARCH_BINARIES = 1,
    SEARCH_SYMBOLS = 2,
    SEARCH_SOURCES = 4,
    SEARCH_ALL = 7,
};

struct search_folder {
    const char *path; /* absolute */
    unsigned kinds;
    bool has_priority; /* before the paths that the result itself gives */
    bool is_recursive;
    bool is_in_result; /* so the result's author chose what it holds */

    bool is_listed;
    VECTOR(struct folder_entry) entries;
};

struct folder_entry {
    const char *path;
    const char *identity; /* null until read; empty if it is no ELF file */
};

struct search_plan {
    VECTOR(struct search_folder) folders;
    bool may_download; /* from debuginfod servers */
    pthread_mutex_t lock;
    struct arena strings;
};

/*
 * Adds the folders of "DIR1:DIR2" or "all|bin|sym|src[:p][:r]=DIR1:DIR2"; the first form has
 * the `kinds` given. A folder that does not exist is an error, and the others are added all the
 * same.
 */
[[nodiscard]] struct error *search_plan_add(struct search_plan *plan, const char *option,
                                            unsigned kinds);
/* Does nothing if there is no such folder. */
void search_plan_add_folder(struct search_plan *plan, struct search_folder folder);
void search_plan_deinit(struct search_plan *plan);

/* The folder as search_plan_add takes it. */
char *search_folder_option(const struct search_folder *folder);

/* These look through every file of the folder, and append the paths of those that fit. */
typedef VECTOR(const char *) path_list;
void search_by_identity(struct search_plan *plan, struct search_folder *folder,
                        const char *identity, path_list *found);
void search_by_name(struct search_plan *plan, struct search_folder *folder, const char *name,
                    path_list *found);
