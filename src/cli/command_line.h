/* Reads a command line by the table of options, in Dwell's spelling or VTune's. */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "cli/options.h"

struct given_option {
    enum option_id id;
    const char *value; /* for a switch, "" when on and null when off */
};

struct command_line {
    enum action_id action;
    const char *operand; /* or null */
    VECTOR(struct given_option) given;
    char **program; /* the rest of argv, for collect; else null */
};

/* `action` is ACTION_COUNT unless the program's name settles it. */
[[nodiscard]] struct error *command_line_init(struct command_line *line, char **arguments,
                                              enum action_id action);
void command_line_deinit(struct command_line *line);

/* The last value given, or null. */
const char *option_value(const struct command_line *line, enum option_id id);
bool option_is_on(const struct command_line *line, enum option_id id);

/* Runs the statement with each value of a repeatable option. */
#define for_each_value(each, line, option)                                                         \
    vector_for (each, &(line)->given)                                                              \
        if ((each)->id == (option))

/* `name` is for the message. A decimal comma is accepted, and the unit after the number. */
[[nodiscard]] struct error *parse_number(const char *name, const char *text, const char *unit,
                                         double least, double most, double *number);
/* The place of the text among `choices`, which are joined by "|". */
[[nodiscard]] struct error *parse_choice(const char *name, const char *text, const char *choices,
                                         int *choice);
[[nodiscard]] struct error *parse_switch(const char *name, const char *value, bool *is_on);
/* These leave the last argument alone if the option is absent. */
[[nodiscard]] struct error *option_number(const struct command_line *line, enum option_id id,
                                          double least, double most, double *number);
[[nodiscard]] struct error *option_choice(const struct command_line *line, enum option_id id,
                                          int *choice);

/* The value if the setting is "name=value" for this name; else null. */
const char *setting_value(const char *setting, const char *name);

/* Where results are made and looked for. */
const char *project_folder(const struct command_line *line);
