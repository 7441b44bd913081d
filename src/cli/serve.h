/* dwell-collect, as dwell starts it over ssh. */
#pragma once

#include "cli/command_line.h"
#include "remote/target.h"

/* Takes the arguments after SERVE_ARGUMENT, and gives the exit status. */
int serve(char **arguments, void (*add_defaults)(struct command_line *line));
