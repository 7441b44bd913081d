#pragma once

#include "cli/command_line.h"

/* Whether the name that Dwell was started under means gui, with no action on the command line. */
bool is_name_of_gui(const char *invoked_as);

/* The process that server/readers.h describes. */
int run_gui_reader(const struct command_line *line);
