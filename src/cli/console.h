/* Messages on standard error, and what kind of place a stream is. */
#pragma once

#include "base/error.h"
#include "cli/command_line.h"
#include "report/output.h"

enum exit_status {
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_SLOWER = 3,
};

/* Takes the name that messages start with, and VTune's defaults if it is one of that tool's. */
void console_init(const char *invoked_as);
void console_apply_options(const struct command_line *line);
bool acts_as_vtune(void);
bool is_quiet(void);

/* Of the processes that a launcher starts, only the first says anything, until it calls this. */
void console_speak_for_job(void);

/* Not shown with --quiet. */
void say(const char *format, ...) PRINTF_LIKE(1);
void warn(const char *message);
/* Shows and destroys the error, and gives back the status. */
int fail(struct error *error, int status);

/* Text, fitted to the stream if it is a terminal. */
struct output output_to(FILE *file);
