#include "report/format.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"

#define ELLIPSIS "..."

/* printf would take most of a large report's time. */
static void add_digits(struct buffer *out, uint64_t number, unsigned base, size_t least_digits)
{
    char digits[24];
    size_t at = sizeof digits;
    for (; number || sizeof digits - at < least_digits;
         number = base == 10 ? number / 10 : number / 16)
        digits[--at] = "0123456789abcdef"[base == 10 ? number % 10 : number % 16];
    buffer_append(out, digits + at, sizeof digits - at);
}

/* `scaled` counts units of the last decimal. */
static void add_decimal(struct buffer *out, int64_t scaled, size_t decimals)
{
    if (scaled < 0)
        buffer_text(out, "-");
    add_digits(out, scaled < 0 ? -(uint64_t)scaled : (uint64_t)scaled, 10, decimals + 1);
    if (!decimals)
        return;
    uint8_t *point = vector_extend(out, 1) - decimals;
    memmove(point + 1, point, decimals);
    *point = '.';
}

static void format_plainly(struct buffer *out, struct value value)
{
    if (value.kind == VALUE_UNKNOWN) {
        buffer_text(out, "[Unknown]");
    } else if (value.kind == VALUE_TEXT) {
        buffer_text(out, value.text);
    } else if (value.kind == VALUE_COUNT) {
        add_decimal(out, value.number, 0);
    } else if (value.kind == VALUE_ADDRESS) {
        buffer_text(out, "0x");
        add_digits(out, (uint64_t)value.number, 16, 1);
    }
}

void format_for_reading(struct buffer *out, struct value value)
{
    buffer_text(out, value.is_rough ? "~" : "");
    if (value.kind == VALUE_RATIO) {
        add_decimal(out, llround(value.percent * 100), 2);
    } else if (value.kind == VALUE_TIME) {
        add_decimal(out, llround((double)value.number / 1e6), value.number ? 3 : 0);
        buffer_text(out, "s");
    } else if (value.kind == VALUE_PERCENT) {
        add_decimal(out, llround(value.percent * 10), 1);
        buffer_text(out, "%");
    } else {
        format_plainly(out, value);
    }
}

void format_for_scripts(struct buffer *out, struct value value)
{
    if (value.kind != VALUE_TIME && value.kind != VALUE_PERCENT && value.kind != VALUE_RATIO) {
        format_plainly(out, value);
        return;
    }
    int64_t millionths =
        llround(value.kind == VALUE_TIME ? (double)value.number / 1e3 : value.percent * 1e6);
    add_decimal(out, millionths, millionths ? 6 : 1);
}

void format_size(struct buffer *out, uint64_t bytes)
{
    if (bytes < MIB)
        buffer_format(out, "%.1f KB", (double)bytes / KIB);
    else
        buffer_format(out, "%.1f MB", (double)bytes / MIB);
}

void format_without_templates(struct buffer *out, const char *name, int depth)
{
    int level = 0;
    for (const char *at = name; *at;) {
        size_t length = 1;
        if (starts_with(at, "operator"))
            length = strlen("operator") + MIN(strspn(at + strlen("operator"), "<>=-"), 2);
        /* Rust's "<Type as Trait>::method" starts with a bracket, and is no template. */
        bool opens = *at == '<' && at > name, closes = *at == '>' && level && at[-1] != '-';
        level -= closes;
        if (level < depth)
            buffer_append(out, at, length);
        if (opens && ++level == depth)
            buffer_text(out, ELLIPSIS);
        at += length;
    }
}

void format_short_name(struct buffer *out, const char *name, size_t width)
{
    AUTO_BUFFER struct buffer collapsed = {};
    const char *shortest = name;
    for (int depth = 2; depth && text_width(shortest) > width; depth--) {
        collapsed.count = 0;
        format_without_templates(&collapsed, name, depth);
        shortest = buffer_as_string(&collapsed);
    }
    size_t full = text_width(shortest), room = subtract_or_zero(width, strlen(ELLIPSIS));
    if (full <= width) {
        buffer_text(out, shortest);
        return;
    }
    /* The end of a qualified name says more than its start. */
    size_t head = room / 3;
    /* But a loop's line, or address, comes first. */
    const char *host = starts_with(shortest, "[Loop") ? strstr(shortest, " in ") : nullptr;
    if (host)
        head = MIN((size_t)(host - shortest) + 1, room);
    const char *tail = shortest + text_fitting(shortest, full - (room - head));
    if (text_width(tail) > room - head)
        tail += text_fitting(tail, 2);
    buffer_append(out, shortest, text_fitting(shortest, head));
    buffer_append(out, ELLIPSIS, MIN(width, strlen(ELLIPSIS)));
    buffer_text(out, tail);
}

/* Of what is printable, XML forbids only U+FFFE and U+FFFF. */
void format_for_markup(struct buffer *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("<>&", *text)) {
            buffer_format(out, "&#%d;", *text);
        } else if (starts_with(text, "\xef\xbf\xbe") || starts_with(text, "\xef\xbf\xbf")) {
            text += 2;
            buffer_format(out, "\\xef\\xbf\\x%02x", (uint8_t)*text);
        } else {
            buffer_append(out, text, 1);
        }
    }
}
