#include <errno.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/results.h"
#include "collect/control.h"
#include "result/folder.h"

/* A job's other hosts are out of reach; `reached` counts the collectors on this one. */
static struct error *send_to_all(const char *result, const u32_vector *ranks,
                                 enum control_command command, char **answer, size_t *reached)
{
    AUTO_VECTOR VECTOR(int) connections = {};
    struct error *error = nullptr;
    vector_for (rank, ranks) {
        int connection = control_call(result, *rank, command);
        if (connection >= 0)
            vector_push(&connections, connection);
        else if (errno != ECONNREFUSED && !error)
            error = error_from_errno("cannot reach the collector of %s", result);
    }
    /* All have the command before any is awaited: one rank's end may be the end of the rest. */
    vector_for (connection, &connections) {
        AUTO_FREE char *own = nullptr;
        struct error *failure = control_await(*connection, result, &own);
        *reached += !failure;
        *answer = *answer ?: TAKE(own);
        error_keep_first(&error, failure);
    }
    error_destroy(*reached ? error : nullptr);
    return *reached ? nullptr : error;
}

static struct error *send_command(const struct command_line *line, enum control_command command)
{
    AUTO_FREE char *result = nullptr, *answer = nullptr;
    TRY(result_find(project_folder(line), option_value(line, OPTION_RESULT_DIR), &result));
    AUTO_VECTOR u32_vector ranks = result_recordings(result);
    size_t reached = 0;
    TRY(send_to_all(result, &ranks, command, &answer, &reached));
    if (!reached && command != CONTROL_STATUS)
        return error_new("no collector of %s is running on this machine.\nFor the state of the "
                         "results here: dwell list",
                         result);
    AUTO_BUFFER struct buffer text = {};
    text_make_printable(&text, result);
    if (reached && ranks.count > 1)
        buffer_format(&text, ", first of the %zu of its %zu ranks that run on this machine",
                      reached, ranks.count);
    buffer_text(&text, ": ");
    text_make_printable(&text, answer ?: "not being collected on this machine");
    if (command == CONTROL_STATUS)
        puts(buffer_as_string(&text));
    else
        say("%s", buffer_as_string(&text));
    return nullptr;
}

int command_command(const struct command_line *line)
{
    int command;
    struct error *error =
        parse_choice("the command", line->operand ?: "", CONTROL_COMMAND_NAMES, &command)
            ?: check_one_result(line);
    if (error)
        return fail(error, EXIT_USAGE);
    error = send_command(line, command);
    return error ? fail(error, EXIT_FAILED) : 0;
}
