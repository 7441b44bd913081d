#include "report/loop_columns.h"

enum loop_field {
    LOOP_VECTORIZATION,
    LOOP_WIDTH,
    LOOP_NESTING,
    LOOP_LINE,
    LOOP_VECTOR_SHARE,
};

void add_loop_columns(struct table *table, int first_field)
{
    table_add_column(table, "Vectorization", first_field + LOOP_VECTORIZATION, COLUMN_PROSE);
    table_add_column(table, "Vector Width", first_field + LOOP_WIDTH, COLUMN_DETAIL);
    table_add_column(table, "Vector Share", first_field + LOOP_VECTOR_SHARE, COLUMN_DETAIL);
    table_add_column(table, "Loop Depth", first_field + LOOP_NESTING, COLUMN_OPTIONAL);
    table_add_column(table, "Source Line", first_field + LOOP_LINE, COLUMN_OPTIONAL);
}

static const char *vectorization(struct vector_use use)
{
    return 2 * use.vector_time < use.time ? "scalar"
           : use.width == 64              ? "vector 64"
           : use.width == 128             ? "vector 128"
           : use.width == 256             ? "vector 256"
           : use.width == 512             ? "vector 512"
                                          : "vector scalable";
}

struct value loop_cell(const struct view *view, uint32_t function, int field)
{
    const struct found_loop *loop = view_loop(view, function);
    if (!loop)
        return BLANK_VALUE;
    if (field == LOOP_NESTING)
        return count_value(loop->nesting);
    if (field == LOOP_LINE)
        return count_or_unknown(loop->line);
    struct vector_use use = vector_use_of(loop);
    if (!use.time)
        return loop->times[OPERATION_OTHER] ? UNKNOWN_VALUE : BLANK_VALUE;
    if (field == LOOP_VECTOR_SHARE)
        return percent_value(use.vector_time, use.time);
    if (field == LOOP_WIDTH)
        return use.width ? count_value(use.width) : BLANK_VALUE;
    return text_value(vectorization(use));
}
