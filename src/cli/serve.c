#include "cli/serve.h"

#include "cli/collect_options.h"
#include "cli/console.h"

static struct error *read_request(char **arguments, struct collect_request *request)
{
    CLEANUP(command_line_deinit) struct command_line line;
    TRY(command_line_init(&line, arguments, ACTION_COLLECT));
    console_apply_options(&line);
    return read_collect_request(&line, request);
}

int serve(char **arguments)
{
    return serve_host(arguments, read_request);
}
