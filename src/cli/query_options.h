/* The options that report and export share: which samples, which frames, and where to. */
#pragma once

#include "cli/command_line.h"
#include "query/view.h"
#include "report/output.h"

[[nodiscard]] struct error *read_view_options(const struct command_line *line,
                                              struct view_options *view);
void view_options_deinit(struct view_options *view);
[[nodiscard]] struct error *parse_seconds(const char *name, const char *text, uint64_t *time);

/*
 * Says so if the filters leave nothing, since an empty report looks like an idle program; and what
 * else the view had to leave out.
 */
void mention_view_notices(const struct view *view);

/* A file is written beside its place, and takes it only when whole. */
struct destination {
    struct output output;
    char *path, *draft;
};

/* null or "-" is standard output. */
[[nodiscard]] struct error *destination_open(struct destination *destination, const char *path);
/* Takes the error of the writing, if any, and gives back the first failure. */
[[nodiscard]] struct error *destination_close(struct destination *destination, struct error *error);
