/* dwell-collect: collects, and nothing else. */
#include <unistd.h>

#include "base/text.h"
#include "cli/collection.h"
#include "cli/console.h"
#include "cli/serve.h"
#include "collect/machine.h"

static void spare_memory_by_default(struct command_line *line)
{
    bool is_chosen = false;
    for_each_value (given, line, OPTION_LOW_MEMORY)
        is_chosen = true;
    if (!is_chosen && sysconf(_SC_NPROCESSORS_ONLN) <= SMALL_MACHINE_CPUS)
        vector_push(&line->given, {OPTION_LOW_MEMORY, ""});
}

int main(int count, char **arguments)
{
    if (count > 1 && equal(arguments[1], SERVE_ARGUMENT))
        return serve(arguments + 2, spare_memory_by_default);
    CLEANUP(command_line_deinit) struct command_line line;
    struct error *error =
        command_line_init(&line, arguments + 1, count > 1 ? ACTION_COLLECT : ACTION_HELP);
    if (error)
        return fail(error, EXIT_USAGE);
    console_apply_options(&line);
    if (line.action != ACTION_COLLECT) {
        puts("Dwell " DWELL_VERSION "\n"
             "Usage: dwell-collect TYPE [-r DIR] [--unwind-tables FILE] [options] [--] PROGRAM "
             "[ARG...]\n"
             "TYPE, such as hotspots, and the options are those of: dwell help collect\n"
             "It only records. Read the result anywhere with: dwell report summary -r DIR");
        return 0;
    }
    spare_memory_by_default(&line);
    struct collect_outcome outcome;
    if (run_collection(&line, &outcome))
        say_what_was_collected(&outcome);
    free(outcome.result);
    return outcome.exit_status;
}
