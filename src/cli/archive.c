#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/results.h"
#include "project/pack.h"
#include "project/sampled_sources.h"
#include "project/unpack.h"
#include "report/format.h"
#include "result/folder.h"

#define MOST_NAMED_FILES 5

static char *choose_path(const char *given, const char *result)
{
    if (given && !is_folder(given))
        return string_copy(given);
    AUTO_FREE char *stem = archive_stem(result);
    AUTO_FREE char *name = string_format("%s" ARCHIVE_EXTENSION, stem);
    return path_within(given ?: ".", name);
}

static void mention_left_out_sources(const struct intern_table *paths, const char *why)
{
    size_t count = paths->values.count;
    AUTO_BUFFER struct buffer list = {};
    for (uint32_t i = 0; i < MIN(count, MOST_NAMED_FILES); i++) {
        buffer_text(&list, "\n");
        text_make_printable(&list, interned(paths, i));
    }
    if (count > MOST_NAMED_FILES)
        buffer_format(&list, "\nand %zu more", count - MOST_NAMED_FILES);
    if (count)
        say("left out %zu source file%s, %s:%s\n"
            "If you have the right ones, name their folder: --source-search-dir DIR",
            count, plural(count), why, buffer_as_string(&list));
}

/* A private result is guarded by the mode of its folder, or of its archive, and not by its files'.
 */
static void keep_as_private(struct members *members, const char *result)
{
    struct stat status = {};
    stat(result, &status);
    mode_t readers = S_ISDIR(status.st_mode) ? (status.st_mode & 0011) << 2 : status.st_mode & 0044;
    vector_for (member, &members->files)
        member->file.status.st_mode &= ~0044 | readers;
}

static struct error *write_archive(const struct command_line *line)
{
    const char *name = option_value(line, OPTION_RESULT_DIR);
    AUTO_FREE char *found = nullptr;
    TRY(result_find(project_folder(line), name, &found));
    AUTO_FREE char *path = choose_path(option_value(line, OPTION_REPORT_OUTPUT), found);
    TRY(check_archive_is_new(path));

    CLEANUP(opened_result_deinit) struct opened_result result;
    TRY(opened_result_init(&result, line, found, OPEN_TO_ARCHIVE));
    mention_if_partial(&result.profile);
    CLEANUP(members_deinit) struct members members = result.recordings;
    result.recordings = (struct members){};
    CLEANUP(source_tally_deinit) struct source_tally sources = {};
    bool with_sources = option_is_on(line, OPTION_WITH_SOURCES);
    if (with_sources)
        TRY(members_add_sources(&members, &result.profile, &result.plan, &sources));
    TRY(gather_result_files(&members, found));
    keep_as_private(&members, found);
    mention_left_out_sources(&sources.changed, "changed since the build or impossible to check");
    mention_left_out_sources(&sources.missing, "not found");
    struct error *error = pack_new_archive(path, &members);
    if (error)
        return error->number ? error_advise(error, "Name another place: -o FILE") : error;

    AUTO_BUFFER struct buffer contents = {};
    format_size(&contents, result_size(path));
    if (with_sources)
        buffer_format(&contents, ", with %zu source file%s", sources.added, plural(sources.added));
    AUTO_FREE char *quoted = quoted_path(path);
    say("wrote %s (%s). Read it anywhere: dwell report summary -r %s", quoted,
        buffer_as_string(&contents), quoted);
    return nullptr;
}

int command_archive(const struct command_line *line)
{
    struct error *error = check_one_result(line);
    if (!error && equal(option_value(line, OPTION_REPORT_OUTPUT) ?: "", "-"))
        error = error_new("an archive is not written to standard output.\nName a file: -o FILE");
    if (error)
        return fail(error, EXIT_USAGE);
    error = write_archive(line);
    return error ? fail(error, EXIT_FAILED) : 0;
}
