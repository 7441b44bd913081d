/* Values as text. */
#pragma once

#include "base/buffer.h"
#include "query/value.h"

/* "0.560s", "12.5%" */
void format_for_reading(struct buffer *out, struct value value);
/* "0.560000", "12.500000" */
void format_for_scripts(struct buffer *out, struct value value);
/* "1.5 MB" */
void format_size(struct buffer *out, uint64_t bytes);

/* Appends a name, with an ellipsis for whatever is nested `depth` deep in angle brackets. */
void format_without_templates(struct buffer *out, const char *name, int depth);
/* Appends a name in at most `width` columns, giving up template arguments before anything else. */
void format_short_name(struct buffer *out, const char *name, size_t width);

/* Appends printable text so that it stays text in an element of HTML or XML. */
void format_for_markup(struct buffer *out, const char *text);
