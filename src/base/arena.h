/* Many small allocations that never move and are freed together. A zeroed arena is empty. */
#pragma once

#include "base/vector.h"

struct arena {
    string_vector blocks;
    char *next;
    size_t remaining;
};

/* The copy is 8-byte aligned and followed by a NUL. */
void *arena_copy(struct arena *arena, const void *data, size_t size);
const char *arena_string(struct arena *arena, const char *text);
const char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
void arena_deinit(struct arena *arena);
