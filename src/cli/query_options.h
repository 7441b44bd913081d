/* The options that report and export share: which samples, and which frames. */
#pragma once

#include "cli/command_line.h"
#include "query/view.h"

[[nodiscard]] struct error *read_view_options(const struct command_line *line,
                                              struct view_options *view);
void view_options_deinit(struct view_options *view);
[[nodiscard]] struct error *parse_seconds(const char *name, const char *text, uint64_t *time);

/*
 * Says so if the filters leave nothing, since an empty report looks like an idle program; and what
 * else the view had to leave out.
 */
void mention_view_notices(const struct view *view);
