#include <errno.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "collect/control.h"
#include "result/folder.h"

static struct error *send_command(const struct command_line *line, enum control_command command)
{
    AUTO_FREE char *result = NULL, *answer = NULL;
    TRY(result_find(option_value(line, OPTION_USER_DATA_DIR) ?: ".",
                    option_value(line, OPTION_RESULT_DIR), &result));
    struct error *error = control_send(result, command, &answer);
    if (error && error->number == ECONNREFUSED) {
        error_destroy(error);
        if (command != CONTROL_STATUS)
            return error_new("no collector of %s is running on this machine.\nFor the state of the "
                             "results here: dwell list",
                             result);
        answer = string_copy("not being collected on this machine");
    } else if (error) {
        return error;
    }
    AUTO_BUFFER struct buffer text = {0};
    text_make_printable(&text, result);
    buffer_text(&text, ": ");
    text_make_printable(&text, answer);
    if (command == CONTROL_STATUS)
        puts(buffer_as_string(&text));
    else
        say("%s", buffer_as_string(&text));
    return NULL;
}

int command_command(const struct command_line *line)
{
    int command;
    struct error *error =
        parse_choice("the command", line->operand ?: "", CONTROL_COMMAND_NAMES, &command);
    if (error)
        return fail(error, EXIT_USAGE);
    error = send_command(line, command);
    return error ? fail(error, EXIT_FAILED) : 0;
}
