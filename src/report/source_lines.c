#include "report/source_lines.h"

#include "base/cursor.h"
#include "base/text.h"

#define TAB_WIDTH 8
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

source_lines split_source(struct bytes contents)
{
    source_lines lines = {};
    struct cursor in = cursor_over(contents);
    if (contents.size >= 3 && memcmp(contents.data, BYTE_ORDER_MARK, 3) == 0)
        cursor_take(&in, 3);
    while (cursor_remaining(&in)) {
        const uint8_t *end = memchr(in.at, '\n', cursor_remaining(&in)) ?: in.end;
        struct bytes line = cursor_take(&in, (size_t)(end - in.at));
        line.size -= line.size && end[-1] == '\r';
        vector_push(&lines, line);
        cursor_take(&in, 1);
    }
    return lines;
}

void format_source_line(struct buffer *out, struct bytes line)
{
    AUTO_BUFFER struct buffer part = {};
    size_t column = 0;
    for (size_t i = 0; i <= line.size; i++) {
        if (i < line.size && line.data[i] && line.data[i] != '\t') {
            buffer_append(&part, &line.data[i], 1);
            continue;
        }
        size_t start = out->count;
        text_make_printable(out, buffer_as_string(&part));
        part.count = 0;
        if (i < line.size && !line.data[i])
            buffer_text(out, "\\x00");
        column += text_width(buffer_as_string(out) + start);
        if (i < line.size && line.data[i]) {
            buffer_repeat(out, ' ', TAB_WIDTH - column % TAB_WIDTH);
            column = 0;
        }
    }
}

bool is_closing_line(struct bytes line)
{
    AUTO_BUFFER struct buffer text = {};
    format_source_line(&text, line);
    const char *start = buffer_as_string(&text);
    start += strspn(start, " ");
    return *start == '}' || (strncasecmp(start, "end", 3) == 0 && strchr(" ", start[3]));
}
