/* Small definitions that every part uses. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The index that refers to nothing. */
#define NONE UINT32_MAX

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
/* Negative, zero or positive, as qsort wants. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define CLEANUP(function) __attribute__((cleanup(function)))
#define PRINTF_LIKE(position) __attribute__((format(printf, position, position + 1)))

#define CACHE_LINE 64
#define KIB ((size_t)1024)
#define MIB (KIB * KIB)

/* A view of bytes that someone else owns. */
struct bytes {
    const uint8_t *data;
    size_t size;
};

static inline uint64_t pair_key(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

static inline uint64_t subtract_or_zero(uint64_t from, uint64_t amount)
{
    return from > amount ? from - amount : 0;
}
