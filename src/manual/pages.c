#include "manual/manual.h"

/* A line of plain text. */
static void add_text(struct buffer *out, const char *format, ...) PRINTF_LIKE(2);
static void add_text(struct buffer *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = string_vformat(format, arguments);
    va_end(arguments);
    buffer_text(out, *text == '.' ? "\\&" : "");
    for (const char *at = text; *at; at++) {
        const char *escape = *at == '-'    ? "\\-"
                             : *at == '\\' ? "\\e"
                             : *at == '\'' ? "\\(aq"
                                           : nullptr;
        buffer_append(out, escape ?: at, escape ? strlen(escape) : 1);
    }
    buffer_text(out, "\n");
}

static void add_term(struct buffer *out, const char *term, const char *description)
{
    buffer_text(out, ".TP\n.B\n");
    add_text(out, "%s", term);
    add_text(out, "%s.", description);
}

static void add_head(struct buffer *out, const char *name, const char *purpose)
{
    buffer_format(out, ".TH %s 1 \"\" \"Dwell " DWELL_VERSION "\"\n.ad l\n.nh\n.SH NAME\n", name);
    add_text(out, "%s - %s", name, purpose);
    buffer_text(out, ".SH SYNOPSIS\n");
}

void write_overview_page(struct buffer *out)
{
    add_head(out, "dwell", "Show where a native program spends its time");
    add_text(out, "dwell ACTION [options]");
    buffer_text(out, ".SH EXAMPLE\n.nf\n");
    add_text(out, "dwell collect hotspots -- ./app input\ndwell report top-down");
    buffer_text(out, ".fi\n.SH ACTIONS\n");
    add_text(out, "Each has a page, such as dwell-collect(1). Options take one dash or two.");
    for (const struct action *action = actions; action < actions + ACTION_COUNT; action++)
        add_term(out, action->name, action->description);
    buffer_text(out, ".SH FILES\n");
    add_term(out, "PREFIX/share/doc/dwell", "The manual, which starts at README.md");
}

void write_action_page(struct buffer *out, enum action_id action)
{
    AUTO_FREE char *name = string_format("dwell-%s", actions[action].name);
    add_head(out, name, actions[action].description);
    add_text(out, "dwell %s %s", actions[action].name, actions[action].usage);
    if (action == ACTION_COLLECT) {
        buffer_text(out, ".br\n");
        add_text(out, "%s %s", name, actions[action].usage);
        buffer_text(out, ".PP\nThe second is one static file, and only records.\n");
    }
    AUTO_VECTOR operand_list operands = operands_of(action);
    buffer_text(out, operands.count ? ".SH CHOICES\n" : "");
    vector_for (operand, &operands)
        add_term(out, operand->name, operand->description);
    buffer_text(out, ".SH OPTIONS\n");
    for_each_option (option, action) {
        char brief[] = {'-', option->letter, ',', ' ', '\0'};
        AUTO_FREE char *term =
            string_format("%s--%s%s%s%s", option->letter ? brief : "", negation_of(option),
                          option->name, option->value ? " " : "", option->value ?: "");
        add_term(out, term, option->description);
    }
    buffer_text(out, ".SH SEE ALSO\n.BR dwell (1)\n");
}
