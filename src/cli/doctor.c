#include "cli/checkup.h"
#include "cli/commands.h"
#include "cli/console.h"

int command_doctor(const struct command_line *)
{
    CLEANUP(output_finish) struct output output = output_to(stdout);
    return run_checkup(&output) ? 0 : EXIT_FAILED;
}
