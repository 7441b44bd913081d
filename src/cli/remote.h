/* Collecting over ssh, from the command line. */
#pragma once

#include "cli/command_line.h"
#include "collect/collect.h"

/* As run_collection, for --target-system. */
bool run_remote_collection(const struct command_line *line, struct collect_outcome *outcome);
