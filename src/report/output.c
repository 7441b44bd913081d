#include "report/output.h"

#include "base/text.h"
#include "report/format.h"

#define WRITE_SIZE (64 * KIB)

void output_style(struct output *output, enum style style)
{
    static const char *const codes[] = {
        [STYLE_PLAIN] = "\033[0m", [STYLE_STRONG] = "\033[1m",   [STYLE_FAINT] = "\033[2m",
        [STYLE_HOT] = "\033[36m",  [STYLE_WARNING] = "\033[33m",
    };
    if (output->has_colour)
        buffer_text(&output->pending, codes[style]);
}

static void write_pending(struct output *output)
{
    if (output->pending.count)
        fwrite(output->pending.items, 1, output->pending.count, output->file);
    output->pending.count = 0;
}

void output_end_line(struct output *output)
{
    struct buffer *pending = &output->pending;
    while (output->format == FORMAT_TEXT && pending->count && vector_last(pending) == ' ')
        pending->count--;
    buffer_text(pending, "\n");
    if (pending->count >= WRITE_SIZE)
        write_pending(output);
}

void output_paragraph(struct output *output, const char *prefix, const char *text)
{
    size_t room =
        output->width ? MAX(subtract_or_zero(output->width, text_width(prefix)), 8) : SIZE_MAX;
    do {
        size_t fitting = text_fitting(text, room), length = fitting;
        while (length && text[length] && text[length] != ' ')
            length--;
        length = length ? length : fitting;
        buffer_text(&output->pending, prefix);
        buffer_append(&output->pending, text, length);
        output_end_line(output);
        text += length + strspn(text + length, " ");
    } while (*text);
}

bool csv_needs_quotes(const char *text, const char *delimiter)
{
    return strstr(text, delimiter) || text[strcspn(text, "\",;")];
}

void output_csv_cell(struct output *output, struct value value)
{
    struct buffer *out = &output->pending;
    if (value.kind != VALUE_TEXT) {
        format_for_scripts(out, value);
        return;
    }
    const char *text = value.text;
    bool needs_quotes = csv_needs_quotes(text, output->delimiter);
    buffer_text(out, needs_quotes ? "\"" : "");
    size_t indent = strspn(text, " ");
    buffer_append(out, text, indent);
    text += indent;
    buffer_text(out, *text && strchr("=+-@", *text) ? "'" : "");
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
        buffer_append(out, text, (size_t)(quote - text));
        buffer_text(out, "\"\"");
    }
    buffer_text(out, text);
    buffer_text(out, needs_quotes ? "\"" : "");
}

void output_finish(struct output *output)
{
    write_pending(output);
    vector_deinit(&output->pending);
    fflush(output->file);
}
