#include "report/render.h"

#include <math.h>

#include "base/clock.h"
#include "report/format.h"

/*
 * VTune's parsers want the indentation outside any quotes, and every other parser wants it inside.
 * A name without its template arguments needs no quotes, and so suits both.
 */
static const char *indented(struct buffer *out, const char *name, size_t depth,
                            const char *delimiter)
{
    out->count = 0;
    buffer_repeat(out, ' ', depth);
    if (csv_needs_quotes(name, delimiter))
        format_without_templates(out, name, 1);
    else
        buffer_text(out, name);
    return buffer_as_string(out);
}

void render_csv_rows(struct output *output, const struct table *table, const char *prefix)
{
    AUTO_BUFFER struct buffer name = {};
    struct buffer *out = &output->pending;
    vector_for (column, &table->columns) {
        buffer_text(out, column == table->columns.items ? prefix : output->delimiter);
        output_csv_cell(output, text_value(column->title));
    }
    output_end_line(output);
    for (size_t row = 0; row < table->shown_rows.count; row++) {
        vector_for (column, &table->columns) {
            bool is_first = column == table->columns.items;
            struct value value = table_value(table, row, column);
            buffer_text(out, is_first ? prefix : output->delimiter);
            if (is_first && table->order == ROWS_TREE && value.kind == VALUE_TEXT)
                value.text =
                    indented(&name, value.text, table_depth(table, row), output->delimiter);
            output_csv_cell(output, value);
        }
        output_end_line(output);
    }
}

json_t *json_from_value(struct value value)
{
    switch (value.kind) {
    case VALUE_TEXT:
        return json_string(value.text) ?: json_null();
    case VALUE_TIME:
        return json_real(round((double)value.number / 1e3) / 1e6);
    case VALUE_PERCENT:
    case VALUE_RATIO:
        return json_real(round(value.percent * 1e6) / 1e6);
    case VALUE_COUNT:
        return json_integer(value.number);
    case VALUE_ADDRESS:
        return json_sprintf("0x%llx", (unsigned long long)value.number);
    default:
        return json_null();
    }
}

json_t *json_from_row(const struct table *table, size_t shown)
{
    json_t *row = json_object();
    vector_for (column, &table->columns)
        json_object_set_new_nocheck(row, column->title,
                                    json_from_value(table_value(table, shown, column)));
    if (table->order == ROWS_TREE)
        json_object_set_new_nocheck(row, "Depth", json_integer(table_depth(table, shown)));
    return row;
}

static int append_json(const char *text, size_t size, void *out)
{
    buffer_append(out, text, size);
    return 0;
}

void render_json(struct output *output, json_t *value, size_t flags)
{
    json_dump_callback(value, append_json, &output->pending,
                       flags | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    json_decref(value);
}

/* Row by row, so that a large table is never in memory as JSON. */
static void render_json_rows(struct output *output, const struct table *table)
{
    buffer_text(&output->pending, "[");
    for (size_t row = 0; row < table->shown_rows.count; row++) {
        buffer_text(&output->pending, row ? "," : "");
        output_end_line(output);
        render_json(output, json_from_row(table, row), 0);
    }
    output_end_line(output);
    buffer_text(&output->pending, "]");
    output_end_line(output);
}

void render_table(struct output *output, const struct table *table)
{
    if (output->format == FORMAT_CSV)
        render_csv_rows(output, table, "");
    else if (output->format == FORMAT_JSON)
        render_json_rows(output, table);
    else
        render_text_table(output, table);
}
