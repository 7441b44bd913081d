#include "project/import.h"

#include <inttypes.h>

#include "base/text.h"
#include "cli/collect_options.h"
#include "cli/collection.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/results.h"
#include "import/perf_import.h"
#include "project/listing.h"
#include "project/pack.h"
#include "result/folder.h"

static const char *type_code_of(const char *analysis)
{
    for (size_t i = 0; i < analysis_type_count; i++)
        if (equal(analysis, analysis_types[i].name))
            return analysis_types[i].code;
    return "";
}

/* The archive's own name if that is free, and otherwise the next number. */
static char *choose_pattern(const struct command_line *line, const char *archive)
{
    const char *project = project_folder(line);
    const char *name = option_value(line, OPTION_RESULT_DIR);
    if (name)
        return path_within(project, name);
    AUTO_FREE char *stem = archive_stem(archive);
    AUTO_FREE char *path = path_within(project, stem);
    return access(path, F_OK) != 0 ? TAKE(path) : path_within(project, DEFAULT_RESULT_NAME);
}

static struct error *import_perf_data(const struct command_line *line)
{
    AUTO_FREE char *pattern = result_pattern(line);
    CLEANUP(search_plan_deinit) struct search_plan plan = {};
    for_each_value (given, line, OPTION_SEARCH_DIR)
        TRY(search_plan_add(&plan, given->value, SEARCH_ALL));
    CLEANUP(settings_deinit) struct settings settings;
    settings_init_beside(&settings, pattern);
    settings_add_search_folders(&settings, &plan);
    AUTO_FREE char *path = nullptr;
    uint64_t samples;
    TRY(perf_import(&(struct import_request){line->operand, pattern, &plan, warn}, &path,
                    &samples));
    CLEANUP(opened_result_deinit) struct opened_result result;
    TRY(opened_result_init(&result, line, path, OPEN_AFTER_IMPORTING));
    AUTO_FREE char *quoted = quoted_path(path);
    say("the result is in %s, with %" PRIu64 " sample%s. Read it: dwell report summary -r %s",
        quoted, samples, plural(samples), quoted);
    return nullptr;
}

static struct error *import(const struct command_line *line)
{
    if (is_perf_data(line->operand))
        return import_perf_data(line);
    if (ends_with(line->operand, ".pwr") || ends_with(line->operand, ".csv"))
        return foreign_result(line->operand, "data for VTune from another collector");
    if (access(line->operand, R_OK) != 0)
        return error_from_errno("cannot read %s", line->operand);
    AUTO_FREE char *archive = nullptr;
    TRY(result_find(".", line->operand, &archive));
    if (is_folder(archive)) {
        AUTO_FREE char *quoted = quoted_path(archive);
        return error_new("%s is a result already, and needs no import.\n"
                         "Read it: dwell report summary -r %s",
                         archive, quoted);
    }
    CLEANUP(listed_result_deinit) struct listed_result contents;
    listed_result_init(&contents, archive);
    TRY(TAKE(contents.problem));
    AUTO_FREE char *pattern = choose_pattern(line, archive);
    AUTO_FREE char *path = nullptr;
    TRY(import_archive(archive, pattern, type_code_of(contents.outline.facts.analysis), &path));
    AUTO_FREE char *quoted = quoted_path(path);
    say("the result is in %s. Read it: dwell report summary -r %s", quoted, quoted);
    if (!option_value(line, OPTION_SEARCH_DIR) && !option_value(line, OPTION_SOURCE_SEARCH_DIR))
        return nullptr;
    CLEANUP(opened_result_deinit) struct opened_result result;
    return opened_result_init(&result, line, path, OPEN_AFTER_IMPORTING);
}

int command_import(const struct command_line *line)
{
    if (!line->operand)
        return fail(error_new("import needs a file.\nUse: dwell import FILE [-r DIR]"), EXIT_USAGE);
    struct error *error = check_one_result(line);
    if (error)
        return fail(error, EXIT_USAGE);
    error = import(line);
    return error ? fail(error, EXIT_FAILED) : 0;
}
