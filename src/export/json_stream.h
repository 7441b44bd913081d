/* Writes JSON as it goes, for documents too large to hold as a tree. */
#pragma once

#include <jansson.h>

#include "report/output.h"

struct json_stream {
    struct output *output;
    bool needs_comma;
    size_t items_on_line;
};

/* Each of these adds a member to the open object, or with a null key an item to the open array. */
void stream_open_object(struct json_stream *stream, const char *key);
void stream_open_array(struct json_stream *stream, const char *key);
void stream_integer(struct json_stream *stream, const char *key, uint64_t number);
/* Writes a time exactly, as a decimal number of milliseconds. */
void stream_milliseconds(struct json_stream *stream, const char *key, uint64_t time);
/* `text` is JSON already. */
void stream_literal(struct json_stream *stream, const char *key, const char *text);
/* Takes the value. */
void stream_value(struct json_stream *stream, const char *key, json_t *value);

void stream_close_object(struct json_stream *stream);
void stream_close_array(struct json_stream *stream);

/* Takes the value. The caller frees the text. */
char *json_literal(json_t *value);
