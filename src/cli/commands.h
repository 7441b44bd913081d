/* The actions. Each is in the file of its name, and gives the exit status. */
#pragma once

#include "cli/command_line.h"

int command_collect(const struct command_line *line);
int command_report(const struct command_line *line);
int command_export(const struct command_line *line);
int command_gui(const struct command_line *line);
int command_finalize(const struct command_line *line);
int command_archive(const struct command_line *line);
int command_import(const struct command_line *line);
int command_list(const struct command_line *line);
int command_command(const struct command_line *line);
int command_pack_tables(const struct command_line *line);
int command_doctor(const struct command_line *line);
int command_feedback(const struct command_line *line);
int command_help(const struct command_line *line);
