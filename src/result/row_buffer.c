#include "result/row_buffer.h"

#include "base/clock.h"
#include "result/thinning.h"

#define MOST_ROWS 20000

void row_buffer_add(struct row_buffer *buffer, enum series_id series, const void *row)
{
    const struct series_type *type = &series_types[series];
    u64_vector *cells = &buffer->series[series];
    vector_append(cells, row, type->field_count);
    size_t most = (size_t)MOST_ROWS * type->field_count, full = cells->count;
    if (full % most) // NOLINT(clang-analyzer-core.DivideZero): every series has fields
        return;
    for (uint64_t width = MILLISECOND; width < SECOND && cells->count > full - most / 2; width *= 4)
        series_thin(type, cells, width);
}

void row_buffer_flush(struct row_buffer *buffer, struct recorder *recorder)
{
    series_sort(buffer->series);
    recorder_add_rows(recorder, buffer->series);
    for (size_t id = 0; id < SERIES_COUNT; id++)
        buffer->series[id].count = 0;
}

void row_buffer_deinit(struct row_buffer *buffer)
{
    for (size_t id = 0; id < SERIES_COUNT; id++)
        vector_deinit(&buffer->series[id]);
}
