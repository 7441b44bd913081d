/* Holds rows until the next seal, and thins a series that floods in. Zeroed is empty. */
#pragma once

#include "result/recorder.h"

struct row_buffer {
    u64_vector series[SERIES_COUNT];
};

void row_buffer_add(struct row_buffer *buffer, enum series_id series, const void *row);
void row_buffer_flush(struct row_buffer *buffer, struct recorder *recorder);
void row_buffer_deinit(struct row_buffer *buffer);
