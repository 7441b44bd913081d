/* Where a report goes, and in what form. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "query/value.h"

enum output_format {
    FORMAT_TEXT,
    FORMAT_CSV,
    FORMAT_JSON,
};

struct output {
    FILE *file;
    enum output_format format;
    const char *delimiter;
    size_t width; /* 0 for no limit */
    bool is_terminal, has_colour, has_unicode;
    struct buffer pending;
};

enum style {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_FAINT,
    STYLE_HOT,
    STYLE_WARNING,
};

void output_style(struct output *output, enum style style);
/* Ends the line, without spaces at its end. */
void output_end_line(struct output *output);
/* Breaks the text at spaces to fit the width. Each line starts with the prefix. */
void output_paragraph(struct output *output, const char *prefix, const char *text);
bool csv_needs_quotes(const char *text, const char *delimiter);
/* A text that a spreadsheet would take for a formula gets an apostrophe before it. */
void output_csv_cell(struct output *output, struct value value);
/* Writes what is pending, and frees it. The file's error flag tells of any failure. */
void output_finish(struct output *output);
