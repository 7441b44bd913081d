/*
 * Commands to a running collector, from the same user on the same machine. The socket has no file,
 * so a result is only ever plain files.
 */
#pragma once

#include "base/error.h"

enum control_command {
    CONTROL_PAUSE,
    CONTROL_RESUME,
    CONTROL_STOP,
    CONTROL_DETACH,
    CONTROL_STATUS,
    CONTROL_MARK,
    CONTROL_COMMAND_COUNT,
};
#define CONTROL_COMMAND_NAMES "pause|resume|stop|detach|status|mark"

/* A socket that is readable when a command waits; negative if there can be none. */
int control_listen(const char *result, uint32_t rank);
/* Gives a connection to answer on, or a negative number if no command waits. */
int control_accept(int listener, enum control_command *command);
/* Closes the connection. */
void control_answer(int connection, const char *text);

/* Gives a connection to await the answer on; or -1, with ECONNREFUSED if no collector is there. */
int control_call(const char *result, uint32_t rank, enum control_command command);
/* Closes the connection. The caller frees the answer. */
[[nodiscard]] struct error *control_await(int connection, const char *result, char **answer);
