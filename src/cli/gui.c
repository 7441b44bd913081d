#include "cli/gui.h"

#include <errno.h>
#include <signal.h>

#include "base/text.h"
#include "cli/collect_options.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/results.h"
#include "result/folder.h"
#include "server/browser.h"
#include "server/http.h"
#include "server/service.h"
#include "viewer/json_fields.h"
#include "viewer/page.h"

/* The server's threads use these until the process ends. */
static struct service service;
static struct http_server server = {.answer = service_answer, .context = &service};
static struct buffer page;

bool is_name_of_gui(const char *invoked_as)
{
    const char *name = path_name(invoked_as);
    return equal(name, "vtune-gui") || equal(name, "amplxe-gui") || equal(name, READER_NAME);
}

/* With no name it is the newest result, if there is any. A folder of results gives none. */
static struct error *find_results(const struct command_line *line, json_t *results)
{
    const char *project = project_folder(line);
    AUTO_VECTOR VECTOR(const char *) names = {};
    if (line->operand)
        vector_push(&names, line->operand);
    for_each_value (given, line, OPTION_RESULT_DIR)
        vector_push(&names, given->value);
    if (names.count > 2)
        return error_new("gui takes one result, or two to compare.");
    if (!names.count)
        vector_push(&names, nullptr);
    vector_for (name, &names) {
        AUTO_FREE char *path = nullptr, *given = path_within(project, *name ?: ".");
        struct error *error = result_find(project, *name, &path);
        if (error && names.count == 1 && *name == line->operand && is_folder(given)) {
            error_destroy(error);
            service.project = without_end_slashes(*name ? given : project);
            return nullptr;
        }
        TRY(error);
        if (json_array_append_new(results, json_string(path)) != 0)
            return error_new("the path %s is not UTF-8.\nRename it, or make a link to it.", path);
        free(service.project);
        service.project = path_folder(path);
    }
    return nullptr;
}

/* For the form that starts a collection. */
static json_t *describe_collect(void)
{
    json_t *types = json_array(), *list = json_array();
    for (const struct analysis_type *type = analysis_types;
         type < analysis_types + analysis_type_count; type++)
        if (equal(type->name, type->analysis))
            json_array_append_new(
                types, json_pack("{ss ss}", "name", type->name, "description", type->description));
    for (const struct option *option = options; option < options + FIRST_OPTION_OF_VTUNE; option++)
        if (option->actions >> ACTION_COLLECT & 1)
            json_array_append_new(list, json_pack("{ss ss? ss sb}", "name", option->name, "value",
                                                  option->value, "description", option->description,
                                                  "isOnByDefault", option->is_on_by_default));
    return json_pack("{so so}", "types", types, "options", list);
}

static struct error *start_serving(const struct command_line *line, int port)
{
    TRY(page_check());
    AUTO_JSON json_t *results = json_array();
    TRY(find_results(line, results));
    vector_for (given, &line->given)
        if (given->id == OPTION_SEARCH_DIR || given->id == OPTION_SOURCE_SEARCH_DIR)
            vector_push(&service.readers.options,
                        string_format("--%s=%s", options[given->id].name, given->value));
    if (json_array_size(results))
        readers_prepare(&service.readers, results);
    page_write(&page, json_pack("{sO so so}", "results", results, "project",
                                json_printable(service.project), "collect", describe_collect()));
    server.page = buffer_bytes(&page);
    return http_start(&server, port);
}

static void lead_to_page(const struct command_line *line, struct scratch *redirect)
{
    AUTO_FREE char *address =
        string_format("http://127.0.0.1:%d/?token=%s", server.port, server.token);
    puts(address);
    fflush(stdout);
    AUTO_FREE char *forwarding = ssh_forwarding_command(server.port);
    if (forwarding)
        say("run this on your own machine, and open the address there:\n%s", forwarding);
    struct error *error = option_is_on(line, OPTION_BROWSER) && has_browser()
                              ? open_browser(address, redirect)
                              : nullptr;
    if (error)
        fail(error_advise(error, "Open the address yourself, or name a browser in BROWSER."), 0);
    say("whoever has the address can run programs as you. To stop: Ctrl-C");
}

int command_gui(const struct command_line *line)
{
    if (equal(program_invocation_short_name, READER_NAME))
        return run_gui_reader(line);
    double port = 0;
    struct error *error = option_number(line, OPTION_PORT, 0, UINT16_MAX, &port);
    if (error)
        return fail(error, EXIT_USAGE);

    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigprocmask(SIG_BLOCK, &endings, nullptr);
    signal(SIGPIPE, SIG_IGN);
    CLEANUP(scratch_deinit) struct scratch redirect = {};
    if (!(error = start_serving(line, (int)port))) {
        lead_to_page(line, &redirect);
        sigwait(&endings, &(int){});
    }
    readers_end(&service.readers, nullptr);
    if (jobs_running(&service.jobs))
        say("what the page started is still running.\nTo stop a collection: dwell command stop");
    return error ? fail(error, EXIT_FAILED) : 0;
}
