/* Builds bytes or text in memory: the writing side of cursor.h. A zeroed buffer is empty. */
#pragma once

#include "base/vector.h"

struct buffer {
    uint8_t *items;
    size_t count, capacity;
};
#define AUTO_BUFFER CLEANUP(vector_deinit)

static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
    return (struct bytes){buffer->items, buffer->count};
}

static inline void buffer_append(struct buffer *out, const void *data, size_t size)
{
    vector_reserve(out, size);
    if (size)
        memcpy(out->items + out->count, data, size);
    out->count += size;
}

static inline void buffer_varint(struct buffer *out, uint64_t value)
{
    vector_reserve(out, 10);
    for (; value >= 0x80; value >>= 7)
        out->items[out->count++] = (uint8_t)(value | 0x80);
    out->items[out->count++] = (uint8_t)value;
}

static inline void buffer_varints(struct buffer *out, const uint64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        buffer_varint(out, values[i]);
}

static inline void buffer_signed_varint(struct buffer *out, int64_t value)
{
    vector_reserve(out, 10);
    for (; value >= 0x40 || value < -0x40; value >>= 7)
        out->items[out->count++] = (uint8_t)(value | 0x80);
    out->items[out->count++] = (uint8_t)(value & 0x7f);
}

static inline void buffer_block(struct buffer *out, struct bytes block)
{
    buffer_varint(out, block.size);
    buffer_append(out, block.data, block.size);
}

/* With its NUL. */
static inline void buffer_string(struct buffer *out, const char *text)
{
    buffer_append(out, text, strlen(text) + 1);
}

/* Without its NUL. */
static inline void buffer_text(struct buffer *out, const char *text)
{
    buffer_append(out, text, strlen(text));
}

static inline void buffer_repeat(struct buffer *out, char character, size_t count)
{
    memset(vector_extend(out, count), character, count);
}

void buffer_format(struct buffer *out, const char *format, ...) PRINTF_LIKE(2);
/* The contents as a C string, valid until the buffer changes. */
char *buffer_as_string(struct buffer *buffer);
