/* A project is a folder of results. This is its optional file of "key = value" lines. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "symbols/search.h"

#define SETTINGS_FILE "dwell.conf"

enum setting_key {
    SETTING_SEARCH_DIR,
    SETTING_SOURCE_SEARCH_DIR,
    SETTING_LAST_COMMAND, /* only ever shown */
    SETTING_KEY_COUNT,
};
extern const char *const setting_keys[SETTING_KEY_COUNT];

struct setting {
    enum setting_key key;
    const char *value;
    size_t line;
    size_t start, end; /* of its line in the file, without the line's end */
};

struct settings {
    const char *folder;
    const char *path; /* null if the project has no such file */
    bool is_trusted;  /* only then does it apply */
    VECTOR(struct setting) all;
    VECTOR(const char *) problems; /* for the user; the other lines still count */
    struct buffer text;
    mode_t mode;
    struct arena strings;
};

void settings_init(struct settings *settings, const char *folder);
/* For the folder that holds this result or archive. */
void settings_init_beside(struct settings *settings, const char *result);
void settings_deinit(struct settings *settings);

/* A folder that does not exist is added to the problems instead. */
void settings_add_search_folders(struct settings *settings, struct search_plan *plan);

/* Changes only that line, and only in a trusted file that may be written. */
[[nodiscard]] struct error *settings_save_last_command(const struct settings *settings,
                                                       const char *command);
