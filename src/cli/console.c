#include "cli/console.h"

#include <sys/ioctl.h>

#include "base/file.h"
#include "base/text.h"
#include "result/launcher.h"

#define USUAL_TERMINAL_WIDTH 80

static const char *speaker = "dwell";
static bool quiet, is_one_of_many;

void console_init(const char *invoked_as)
{
    const char *name = path_name(invoked_as);
    speaker = equal(name, "vtune") ? "vtune" : equal(name, "amplxe-cl") ? "amplxe" : "dwell";
}

void console_apply_options(const struct command_line *line)
{
    quiet = option_is_on(line, OPTION_QUIET) && !option_is_on(line, OPTION_VERBOSE);
    struct rank_place place;
    is_one_of_many = launcher_place(&place) && place.rank;
    vector_for (given, &line->given)
        if (options[given->id].standing == OPTION_IGNORED && given->value)
            say("--%s is not needed, and is ignored.", options[given->id].name);
}

void console_speak_for_job(void)
{
    is_one_of_many = false;
}

bool acts_as_vtune(void)
{
    return !equal(speaker, "dwell");
}

bool is_quiet(void)
{
    return quiet;
}

void warn(const char *message)
{
    AUTO_BUFFER struct buffer out = {};
    AUTO_FREE char *copy = string_copy(message);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        /* Scripts written for VTune know its messages by the start of each line. */
        if (line == copy || acts_as_vtune())
            buffer_format(&out, "%s: ", speaker);
        buffer_text(&out, line == copy ? "" : "  ");
        text_make_printable(&out, line);
        buffer_text(&out, "\n");
    }
    fputs(buffer_as_string(&out), stderr);
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = string_vformat(format, arguments);
    va_end(arguments);
    if (!quiet && !is_one_of_many)
        warn(message);
}

int fail(struct error *error, int status)
{
    warn(error->message);
    error_destroy(error);
    return status;
}

static const char *environment(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : nullptr;
}

struct output output_to(FILE *file)
{
    struct output output = {.file = file, .delimiter = acts_as_vtune() ? "\t" : ","};
    struct winsize size;
    output.is_terminal = ioctl(fileno(file), TIOCGWINSZ, &size) == 0;
    if (!output.is_terminal)
        return output;
    const char *locale = environment("LC_ALL") ?: environment("LC_CTYPE") ?: environment("LANG") ?: "";
    output.width = size.ws_col ?: strtoul(environment("COLUMNS") ?: "", nullptr, 10) ?: USUAL_TERMINAL_WIDTH;
    output.has_colour = !environment("NO_COLOR") && !equal(environment("TERM") ?: "", "dumb");
    output.has_unicode = strcasestr(locale, "utf");
    return output;
}
