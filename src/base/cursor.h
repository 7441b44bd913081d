/*
 * The one bounds-checked reader of binary input; little-endian.
 * A read past the end gives zeros and sets `overrun`, so a caller checks once, after a group.
 */
#pragma once

#include <string.h>

#include "base/common.h"

struct cursor {
    const uint8_t *at, *end;
    bool overrun;
};

static inline struct cursor cursor_over(struct bytes bytes)
{
    return (struct cursor){.at = bytes.data,
                           .end = bytes.size ? bytes.data + bytes.size : bytes.data};
}

static inline size_t cursor_remaining(const struct cursor *in)
{
    return (size_t)(in->end - in->at);
}

static inline void cursor_fail(struct cursor *in)
{
    in->at = in->end;
    in->overrun = true;
}

static inline struct bytes cursor_take(struct cursor *in, uint64_t size)
{
    if (size > cursor_remaining(in)) {
        cursor_fail(in);
        return (struct bytes){};
    }
    struct bytes taken = {in->at, size};
    if (size)
        in->at += size;
    return taken;
}

/* Zeros, if there are too few bytes. */
static inline void cursor_read(struct cursor *in, void *out, size_t size)
{
    struct bytes taken = cursor_take(in, size);
    if (taken.size)
        memcpy(out, taken.data, size);
    else
        memset(out, 0, size);
}

static inline struct cursor cursor_at(struct bytes bytes, uint64_t offset)
{
    struct cursor in = cursor_over(bytes);
    cursor_take(&in, offset);
    return in;
}

/* An unsigned number of up to 8 bytes. */
static inline uint64_t cursor_fixed(struct cursor *in, size_t size)
{
    uint64_t value = 0;
    struct bytes taken = cursor_take(in, size);
    if (taken.size && size <= sizeof value)
        memcpy(&value, taken.data, size);
    return value;
}

static inline int64_t cursor_fixed_signed(struct cursor *in, size_t size)
{
    uint64_t value = cursor_fixed(in, size);
    if (size && size < sizeof value && (value >> (8 * size - 1) & 1))
        value |= UINT64_MAX << 8 * size;
    return (int64_t)value;
}

static inline uint8_t cursor_u8(struct cursor *in)
{
    return (uint8_t)cursor_fixed(in, 1);
}

static inline uint16_t cursor_u16(struct cursor *in)
{
    return (uint16_t)cursor_fixed(in, 2);
}

static inline uint32_t cursor_u32(struct cursor *in)
{
    return (uint32_t)cursor_fixed(in, 4);
}

static inline uint64_t cursor_u64(struct cursor *in)
{
    return cursor_fixed(in, 8);
}

/* Unsigned LEB128. */
static inline uint64_t cursor_varint(struct cursor *in)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && in->at != in->end; shift += 7) {
        uint8_t byte = *in->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor_fail(in);
    return 0;
}

/* Signed LEB128. */
static inline int64_t cursor_signed_varint(struct cursor *in)
{
    const uint8_t *start = in->at;
    uint64_t value = cursor_varint(in);
    size_t bits = 7 * (size_t)(in->at - start);
    if (bits && bits < 64 && (value >> (bits - 1) & 1))
        value |= UINT64_MAX << bits;
    return (int64_t)value;
}

/* A varint that must be below `limit`. */
static inline uint32_t cursor_index(struct cursor *in, size_t limit)
{
    uint64_t value = cursor_varint(in);
    if (value < limit)
        return (uint32_t)value;
    cursor_fail(in);
    return 0;
}

/* A varint length, then that many bytes. */
static inline struct bytes cursor_block(struct cursor *in)
{
    return cursor_take(in, cursor_varint(in));
}

/* A NUL-terminated string, in place. */
static inline const char *cursor_string(struct cursor *in)
{
    const uint8_t *nul = in->at == in->end ? nullptr : memchr(in->at, 0, cursor_remaining(in));
    if (!nul) {
        cursor_fail(in);
        return "";
    }
    const char *text = (const char *)in->at;
    in->at = nul + 1;
    return text;
}
