/* The part of collect that dwell and dwell-collect share. */
#pragma once

#include "cli/command_line.h"
#include "collect/collect.h"

/* Runs the program. Returns false, with the error shown and the exit status set, if it never ran.
 */
bool run_collection(const struct command_line *line, struct collect_outcome *outcome);

/* For a result that is left unfinalized: whether it is good, and how to read it. */
void say_what_was_collected(const struct collect_outcome *outcome);

/* The result's path as a word for a shell. The caller frees it. */
char *quoted_path(const char *path);
