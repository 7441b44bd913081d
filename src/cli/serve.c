#include "cli/serve.h"

#include "cli/collect_options.h"
#include "cli/console.h"

static void (*add_own_defaults)(struct command_line *line);

static struct error *read_request(char **arguments, struct collect_request *request)
{
    CLEANUP(command_line_deinit) struct command_line line;
    TRY(command_line_init(&line, arguments, ACTION_COLLECT));
    console_apply_options(&line);
    add_own_defaults(&line);
    return read_collect_request(&line, request);
}

int serve(char **arguments, void (*add_defaults)(struct command_line *line))
{
    add_own_defaults = add_defaults;
    return serve_host(arguments, read_request);
}
