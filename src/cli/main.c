#include <malloc.h>
#include <signal.h>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/gui.h"

#define HEAP_STEP (16 << 20)

static int command_version(const struct command_line *)
{
    puts("Dwell " DWELL_VERSION);
    return 0;
}

int main(int count, char **arguments)
{
    static int (*const commands[ACTION_COUNT])(const struct command_line *) = {
        [ACTION_COLLECT] = command_collect,   [ACTION_REPORT] = command_report,
        [ACTION_EXPORT] = command_export,     [ACTION_GUI] = command_gui,
        [ACTION_FINALIZE] = command_finalize, [ACTION_ARCHIVE] = command_archive,
        [ACTION_IMPORT] = command_import,     [ACTION_LIST] = command_list,
        [ACTION_COMMAND] = command_command,   [ACTION_DOCTOR] = command_doctor,
        [ACTION_FEEDBACK] = command_feedback, [ACTION_HELP] = command_help,
        [ACTION_VERSION] = command_version,   [ACTION_PACK_TABLES] = command_pack_tables,
    };
    if (!count)
        return EXIT_USAGE;
    /* Otherwise the heaps of worker threads grow by a system call for each page. */
    mallopt(M_TOP_PAD, HEAP_STEP);
    console_init(arguments[0]);
    CLEANUP(command_line_deinit) struct command_line line;
    struct error *error = command_line_init(
        &line, arguments + 1, is_name_of_gui(arguments[0]) ? ACTION_GUI : ACTION_COUNT);
    if (error)
        return fail(error, EXIT_USAGE);
    console_apply_options(&line);
    /* A size limit should give an error. Collect does this itself, and not to its program. */
    if (line.action != ACTION_COLLECT)
        signal(SIGXFSZ, SIG_IGN);
    return commands[line.action](&line);
}
