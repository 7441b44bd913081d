#include "base/text.h"
#include "cli/collect_options.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "export/exports.h"
#include "report/reports.h"

#define WIDEST_HELP 100

static void add_line(struct output *output, const char *text)
{
    output_paragraph(output, "", text);
}

static void add_entry(struct output *output, const char *name, const char *description)
{
    buffer_format(&output->pending, "  %-22s%s", name, description);
    output_end_line(output);
}

static void show_overview(struct output *output)
{
    add_line(output, "Dwell shows where a native program spends its time.");
    add_line(output, "");
    add_line(output, "  dwell collect hotspots -- ./app input    # run it, and show a summary");
    add_line(output,
             "  dwell report top-down                    # the call tree of the newest result");
    add_line(output, "");
    add_line(output, "Actions:");
    for (size_t i = 0; i < ACTION_COUNT; i++)
        add_entry(output, actions[i].name, actions[i].description);
}

static void show_operands(struct output *output, enum action_id action)
{
    if (action != ACTION_COLLECT && action != ACTION_REPORT && action != ACTION_EXPORT)
        return;
    add_line(output, "");
    add_line(output, action == ACTION_EXPORT ? "Formats:" : "Types:");
    for (size_t i = 0; action == ACTION_COLLECT && i < analysis_type_count; i++)
        add_entry(output, analysis_types[i].name, analysis_types[i].description);
    for (size_t i = 0; action == ACTION_REPORT && i < report_type_count; i++)
        add_entry(output, report_types[i].name, report_types[i].description);
    for (size_t i = 0; action == ACTION_EXPORT && i < export_format_count; i++)
        add_entry(output, export_formats[i].name, export_formats[i].description);
}

static void show_action(struct output *output, enum action_id action)
{
    struct buffer *out = &output->pending;
    buffer_format(out, "Usage: dwell %s %s\n%s.\n", actions[action].name, actions[action].usage,
                  actions[action].description);
    show_operands(output, action);
    buffer_text(out, "\nOptions:\n");
    for (const struct option *option = options; option < options + FIRST_OPTION_OF_VTUNE;
         option++) {
        if (!(option->actions >> action & 1))
            continue;
        output_style(output, STYLE_STRONG);
        buffer_text(out, "  ");
        if (option->letter)
            buffer_format(out, "-%c, ", option->letter);
        buffer_format(out, "--%s%s", option->is_on_by_default ? "no-" : "", option->name);
        output_style(output, STYLE_PLAIN);
        buffer_format(out, " %s", option->value ?: "");
        output_end_line(output);
        output_paragraph(output, "      ", option->description);
    }
}

static bool is_about(const char *topic, enum action_id action)
{
    bool is_found = same_word(topic, actions[action].name) ||
                    (action == ACTION_COLLECT && same_word(topic, "collect-with"));
    for (size_t i = 0; action == ACTION_COLLECT && i < analysis_type_count; i++)
        is_found |= same_word(topic, analysis_types[i].name);
    for (size_t i = 0; action == ACTION_REPORT && i < report_type_count; i++)
        is_found |= same_word(topic, report_types[i].name);
    for (size_t i = 0; action == ACTION_EXPORT && i < export_format_count; i++)
        is_found |= same_word(topic, export_formats[i].name);
    return is_found;
}

int command_help(const struct command_line *line)
{
    CLEANUP(output_finish) struct output output = output_to(stdout);
    output.width = output.width ? MIN(output.width, WIDEST_HELP) : WIDEST_HELP;
    if (!line->operand) {
        show_overview(&output);
        return 0;
    }
    for (enum action_id action = 0; action < ACTION_COUNT; action++) {
        if (is_about(line->operand, action)) {
            show_action(&output, action);
            return 0;
        }
    }
    return fail(error_new("there is no help on '%s'.\nFor the actions: dwell help", line->operand),
                EXIT_USAGE);
}
