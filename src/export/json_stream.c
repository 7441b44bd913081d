#include "export/json_stream.h"

#include "base/clock.h"
#include "report/format.h"

/* Output is written at line ends. */
#define ITEMS_PER_LINE 64

static struct buffer *start_item(struct json_stream *stream, const char *key)
{
    struct buffer *out = &stream->output->pending;
    if (stream->needs_comma)
        buffer_text(out, ",");
    stream->needs_comma = true;
    if (++stream->items_on_line == ITEMS_PER_LINE) {
        stream->items_on_line = 0;
        output_end_line(stream->output);
    }
    if (key) {
        buffer_text(out, "\"");
        buffer_text(out, key);
        buffer_text(out, "\":");
    }
    return out;
}

void stream_literal(struct json_stream *stream, const char *key, const char *text)
{
    buffer_text(start_item(stream, key), text);
}

void stream_open_object(struct json_stream *stream, const char *key)
{
    stream_literal(stream, key, "{");
    stream->needs_comma = false;
}

void stream_open_array(struct json_stream *stream, const char *key)
{
    stream_literal(stream, key, "[");
    stream->needs_comma = false;
}

void stream_close_object(struct json_stream *stream)
{
    buffer_text(&stream->output->pending, "}");
    stream->needs_comma = true;
}

void stream_close_array(struct json_stream *stream)
{
    buffer_text(&stream->output->pending, "]");
    stream->needs_comma = true;
}

void stream_integer(struct json_stream *stream, const char *key, uint64_t number)
{
    format_for_scripts(start_item(stream, key), count_value(number));
}

void stream_milliseconds(struct json_stream *stream, const char *key, uint64_t time)
{
    struct buffer *out = start_item(stream, key);
    format_for_scripts(out, count_value(time / MILLISECOND));
    uint64_t rest = time % MILLISECOND;
    if (rest)
        buffer_text(out, ".");
    for (uint64_t place = MILLISECOND / 10; rest; rest %= place, place /= 10)
        buffer_repeat(out, (char)('0' + rest / place), 1);
}

char *json_literal(json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(value);
    /* Jansson refuses text that is not UTF-8, which a damaged result can hold. */
    return text ?: string_copy("null");
}

void stream_value(struct json_stream *stream, const char *key, json_t *value)
{
    AUTO_FREE char *text = json_literal(value);
    stream_literal(stream, key, text);
}
