#include "cli/remote.h"

#include "base/text.h"
#include "cli/collect_options.h"
#include "cli/collection.h"
#include "cli/console.h"
#include "cli/results.h"
#include "remote/host.h"
#include "symbols/locate.h"
#include "unwind/table_pack.h"

/* What finalize takes too is about the result, which is here. */
static bool is_for_target(enum option_id id)
{
    return options[id].standing == OPTION_WORKS &&
           (options[id].actions & 1 << ACTION_FINALIZE) == 0 && id != OPTION_TARGET_SYSTEM &&
           id != OPTION_TARGET_INSTALL_DIR && id != OPTION_TARGET_TMP_DIR &&
           id != OPTION_UNWIND_TABLES;
}

/* They go as they are, and no shell sees them. We have already said what there is to say of them.
 */
static string_vector arguments_for_target(const struct command_line *line)
{
    string_vector words = {};
    vector_push(&words, string_copy(line->operand));
    vector_push(&words, string_copy("--quiet"));
    vector_for (given, &line->given) {
        if (!is_for_target(given->id))
            continue;
        vector_push(&words,
                    string_format("--%s%s", given->value ? "" : "no-", options[given->id].name));
        if (options[given->id].value)
            vector_push(&words, string_copy(given->value));
    }
    if (line->program)
        vector_push(&words, string_copy("--"));
    for (char **argument = line->program; argument && *argument; argument++)
        vector_push(&words, string_copy(*argument));
    return words;
}

static bool host_has(void *plan, const char *identity, const char *path)
{
    struct module_names *notes = module_names_create(identity);
    CLEANUP(module_files_deinit) struct module_files files;
    locate_module_files(plan, (struct wanted_build){identity, path, false}, notes, &files);
    module_names_destroy(notes);
    return files.binary;
}

/* Stripping removes .debug_frame, so the target may lack what the host's copies have. */
static struct error *pack_tables(struct table_pack *pack, const struct command_line *line,
                                 const struct search_plan *plan)
{
    const char *given = option_value(line, OPTION_UNWIND_TABLES);
    if (given) {
        CLEANUP(mapped_file_deinit) struct mapped_file file;
        TRY(mapped_file_init(&file, given));
        buffer_append(&pack->contents, file.bytes.data, file.bytes.size);
        return nullptr;
    }
    pack->wants_only_debug_frames = true;
    vector_for (folder, &plan->folders)
        if (folder->kinds & (SEARCH_BINARIES | SEARCH_SYMBOLS))
            error_destroy(table_pack_add(pack, folder->path));
    const char *program = line->program ? *line->program : nullptr;
    if (program && !is_folder(program))
        error_destroy(table_pack_add(pack, program));
    if (program && !is_folder(path_name(program)))
        error_destroy(table_pack_add(pack, path_name(program)));
    pack->contents.count = pack->identities.values.count ? pack->contents.count : 0;
    return nullptr;
}

static struct error *collect_there(const struct command_line *line, struct remote_request *remote,
                                   struct collect_request *request, struct collect_outcome *outcome)
{
    CLEANUP(search_plan_deinit) struct search_plan plan = {};
    plan_search_for_new(&plan, line, request->result_pattern);
    CLEANUP(table_pack_deinit) struct table_pack pack = {};
    TRY(pack_tables(&pack, line, &plan));
    CLEANUP(string_vector_deinit) string_vector arguments = arguments_for_target(line);
    remote->install_folder = option_value(line, OPTION_TARGET_INSTALL_DIR);
    remote->temporary_folder = option_value(line, OPTION_TARGET_TMP_DIR);
    remote->arguments = &arguments;
    remote->unwind_tables = buffer_bytes(&pack.contents);
    remote->host_has = host_has;
    remote->context = &plan;
    request->arguments = line->program && *line->program ? line->program : nullptr;
    request->is_system_wide = option_is_on(line, OPTION_ANALYZE_SYSTEM);
    say_how_to_end(request);
    return collect_over_ssh(remote, request, outcome);
}

bool run_remote_collection(const struct command_line *line, struct collect_outcome *outcome)
{
    *outcome = (struct collect_outcome){.exit_status = EXIT_FAILED};
    struct collect_request request;
    struct remote_request remote = {};
    struct error *error =
        read_collect_settings(line, &request)
            ?: ssh_address_init(&remote.address, option_value(line, OPTION_TARGET_SYSTEM));
    if (error) {
        outcome->exit_status = fail(error, EXIT_USAGE);
        return false;
    }
    AUTO_FREE char *pattern = result_pattern(line);
    request.result_pattern = pattern;
    request.notify = notify_and_log;
    error = collect_there(line, &remote, &request, outcome);
    ssh_address_deinit(&remote.address);
    return conclude_collection(line, outcome, error);
}
