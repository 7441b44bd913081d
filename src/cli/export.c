#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/destination.h"
#include "cli/query_options.h"
#include "cli/results.h"
#include "export/exports.h"

static struct error *read_format(const char *name, const struct export_format **format)
{
    AUTO_BUFFER struct buffer choices = {};
    for (*format = export_formats; *format < export_formats + export_format_count; ++*format) {
        if (name && same_word(name, (*format)->name))
            return nullptr;
        buffer_format(&choices, "%s%s", choices.count ? ", " : "", (*format)->name);
    }
    struct error *error =
        name ? error_new("unknown export format '%s'.", name) : error_new("export needs a format.");
    return error_advise(error, "The formats are: %s", buffer_as_string(&choices));
}

static struct error *write_export(const struct command_line *line,
                                  const struct export_format *format,
                                  const struct view_options *view_options)
{
    CLEANUP(opened_result_deinit) struct opened_result result;
    TRY(opened_result_init(&result, line, option_value(line, OPTION_RESULT_DIR), OPEN_TO_READ));
    mention_if_partial(&result.profile);
    CLEANUP(view_deinit) struct view view;
    view_init(&view, &result.profile, view_options);
    mention_view_notices(&view);

    const char *path = option_value(line, OPTION_REPORT_OUTPUT);
    AUTO_FREE char *usual_path =
        !path && format->extension && isatty(STDOUT_FILENO)
            ? string_format("%s.%s", path_name(result.profile.result), format->extension)
            : nullptr;
    struct destination destination;
    TRY(destination_open(&destination, path ?: usual_path));
    TRY(destination_close(&destination,
                          option_is_on(line, OPTION_WITH_SOURCES)
                              ? format->write_with_sources(&destination.output, &view, &result.plan)
                              : format->write(&destination.output, &view)));
    if (usual_path)
        say("wrote %s.", usual_path);
    return nullptr;
}

int command_export(const struct command_line *line)
{
    const struct export_format *format;
    CLEANUP(view_options_deinit) struct view_options view_options = {};
    struct error *error =
        read_format(line->operand, &format) ?: check_one_result(line) ?: read_view_options(line, &view_options);
    if (!error && option_is_on(line, OPTION_WITH_SOURCES) && !format->write_with_sources)
        error = error_new("the %s format has no place for sources.\nUse: dwell export html "
                          "--with-sources",
                          format->name);
    if (error)
        return fail(error, EXIT_USAGE);
    error = write_export(line, format, &view_options);
    return error ? fail(error, EXIT_FAILED) : 0;
}
