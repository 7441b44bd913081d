/* dwell-collect: collects, and nothing else. */
#include "cli/collection.h"
#include "cli/console.h"

int main(int count, char **arguments)
{
    CLEANUP(command_line_deinit) struct command_line line;
    struct error *error =
        command_line_init(&line, arguments + 1, count > 1 ? ACTION_COLLECT : ACTION_HELP);
    if (error)
        return fail(error, EXIT_USAGE);
    console_apply_options(&line);
    if (line.action != ACTION_COLLECT) {
        puts("Dwell " DWELL_VERSION "\n"
             "Usage: dwell-collect hotspots [-r DIR] [--knob sampling-interval=MS] [--] PROGRAM "
             "[ARG...]\n"
             "It only records. Read the result anywhere with: dwell report summary -r DIR");
        return 0;
    }
    struct collect_outcome outcome;
    if (run_collection(&line, &outcome))
        say_what_was_collected(&outcome);
    free(outcome.result);
    return outcome.exit_status;
}
