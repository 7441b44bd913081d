#include <math.h>

#include "base/text.h"
#include "report/format.h"
#include "report/render.h"

#define GAP 2
#define BAR_WIDTH 12
/* Even in a file, one huge C++ name must not push every other row's figures out of sight. */
#define WIDEST_NAME 160
#define NARROWEST_NAME 10
#define COMFORTABLE_NAME 40

struct column_layout {
    const struct column *column;
    size_t width, least_width;
    bool is_text, has_bar;
};

struct layout {
    struct column_layout *items;
    size_t count, capacity;
};

static struct column_layout measure(const struct output *output, const struct table *table,
                                    const struct column *column, struct buffer *scratch)
{
    struct column_layout layout = {column, text_width(column->title), 0, false,
                                   output->is_terminal && (column->flags & COLUMN_BAR)};
    for (size_t row = 0; row < table->shown_rows.count; row++) {
        struct value value = table_value(table, row, column);
        scratch->count = 0;
        if (value.kind == VALUE_TEXT && !(column->flags & COLUMN_PROSE))
            format_short_name(scratch, value.text, WIDEST_NAME);
        else
            format_for_reading(scratch, value);
        size_t indent = column == table->columns.items ? table_depth(table, row) : 0;
        size_t width = indent + text_width(buffer_as_string(scratch));
        layout.width = MAX(layout.width, width);
        layout.is_text |= value.kind == VALUE_TEXT;
    }
    layout.least_width = layout.is_text ? MIN(layout.width, NARROWEST_NAME) : layout.width;
    return layout;
}

/* With each text column at most `name_width` wide. */
static size_t total_width(const struct layout *layout, size_t name_width)
{
    size_t total = 0;
    vector_for (each, layout)
        total += (total ? GAP : 0) + MAX(MIN(each->width, name_width), each->least_width) +
                 (each->has_bar ? 1 + BAR_WIDTH : 0);
    return total;
}

static void fit(struct layout *layout, size_t width, bool is_tree)
{
    for (size_t i = layout->count; i-- && total_width(layout, COMFORTABLE_NAME) > width;) {
        if (layout->items[i].column->flags & COLUMN_OPTIONAL)
            memmove(layout->items + i, layout->items + i + 1,
                    (--layout->count - i) * sizeof *layout->items);
    }
    if (total_width(layout, is_tree ? COMFORTABLE_NAME * 5 / 4 : COMFORTABLE_NAME * 2 / 3) > width)
        vector_for (each, layout)
            each->has_bar = false;
    while (layout->count > 2 && total_width(layout, 0) > width)
        layout->count--;
    size_t name_width = width;
    while (name_width && total_width(layout, name_width) > width)
        name_width--;
    vector_for (each, layout)
        each->width = MAX(MIN(each->width, name_width), each->least_width);
}

static void add_bar(struct output *output, struct value value)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    double share = value.kind == VALUE_PERCENT ? fmin(fabs(value.percent) / 100, 1) : 0;
    size_t length = (size_t)lround(share * BAR_WIDTH * 8),
           part = output->has_unicode ? length % 8 : 0;
    buffer_text(&output->pending, " ");
    output_style(output, STYLE_HOT);
    for (size_t i = 0; i < length / 8; i++)
        buffer_text(&output->pending, output->has_unicode ? "█" : "#");
    buffer_text(&output->pending, eighths[part]);
    output_style(output, STYLE_PLAIN);
    buffer_repeat(&output->pending, ' ', BAR_WIDTH - length / 8 - (part > 0));
}

static void add_padded(struct output *output, const struct column_layout *layout, const char *text)
{
    size_t padding = subtract_or_zero(layout->width, text_width(text));
    buffer_repeat(&output->pending, ' ', layout->is_text ? 0 : padding);
    buffer_text(&output->pending, text);
    buffer_repeat(&output->pending, ' ', (layout->is_text ? padding : 0));
}

static void format_cell(struct buffer *out, const struct output *output,
                        const struct column_layout *layout, struct value value, size_t depth)
{
    /* Where indenting would leave no room for the name, the depth is given as a number. */
    size_t deepest = output->width ? MAX(layout->width / 4, 4) : SIZE_MAX;
    if (depth > deepest && value.kind == VALUE_TEXT &&
        depth + text_width(value.text) > layout->width)
        buffer_format(out, "%*zu ", (int)deepest - 1, depth);
    else
        buffer_repeat(out, ' ', depth);
    size_t room = subtract_or_zero(layout->width, out->count);
    if (value.kind != VALUE_TEXT)
        format_for_reading(out, value);
    else if (layout->column->flags & COLUMN_PROSE)
        buffer_append(out, value.text, text_fitting(value.text, room));
    else
        format_short_name(out, value.text, MIN(room, WIDEST_NAME));
}

static void add_heading(struct output *output, const struct layout *layout, struct buffer *scratch)
{
    output_style(output, STYLE_STRONG);
    vector_for (each, layout) {
        scratch->count = 0;
        buffer_append(scratch, each->column->title, text_fitting(each->column->title, each->width));
        buffer_repeat(&output->pending, ' ', each == layout->items ? 0 : GAP);
        add_padded(output, each, buffer_as_string(scratch));
        buffer_repeat(&output->pending, ' ', each->has_bar ? 1 + BAR_WIDTH : 0);
    }
    output_style(output, STYLE_PLAIN);
    output_end_line(output);
    output_style(output, STYLE_FAINT);
    vector_for (each, layout) {
        buffer_repeat(&output->pending, ' ', each == layout->items ? 0 : GAP);
        buffer_repeat(&output->pending, '-', each->width + (each->has_bar ? 1 + BAR_WIDTH : 0));
    }
    output_style(output, STYLE_PLAIN);
    output_end_line(output);
}

void render_text_table(struct output *output, const struct table *table)
{
    AUTO_BUFFER struct buffer scratch = {};
    AUTO_VECTOR struct layout layout = {};
    vector_for (column, &table->columns)
        vector_push(&layout, measure(output, table, column, &scratch));
    if (output->width)
        fit(&layout, output->width, table->order == ROWS_TREE);
    add_heading(output, &layout, &scratch);

    for (size_t row = 0; row < table->shown_rows.count; row++) {
        vector_for (each, &layout) {
            bool is_first = each == layout.items;
            struct value value = table_value(table, row, each->column);
            scratch.count = 0;
            format_cell(&scratch, output, each, value, is_first ? table_depth(table, row) : 0);
            buffer_repeat(&output->pending, ' ', is_first ? 0 : GAP);
            if (value.is_rough)
                output_style(output, STYLE_FAINT);
            add_padded(output, each, buffer_as_string(&scratch));
            if (value.is_rough)
                output_style(output, STYLE_PLAIN);
            if (each->has_bar)
                add_bar(output, value);
        }
        output_end_line(output);
    }
    vector_for (note, &table->notes)
        output_paragraph(output, "", *note);
}
