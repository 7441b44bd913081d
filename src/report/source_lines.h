/* A source file's lines, made safe to show. */
#pragma once

#include "base/buffer.h"

/* Each is without its line end. */
typedef VECTOR(struct bytes) source_lines;
source_lines split_source(struct bytes contents);

/* Appends the line with tabs as spaces, and with what is not printable escaped. */
void format_source_line(struct buffer *out, struct bytes line);

/* Whether it only ends a block, as "}" and "end do" do. */
bool is_closing_line(struct bytes line);
