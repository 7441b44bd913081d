#include "base/arena.h"

#define BLOCK_SIZE (32 * KIB)

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    size_t space = (size + 8) & ~(size_t)7;
    if (space > arena->remaining) {
        arena->remaining = MAX(space, BLOCK_SIZE);
        arena->next = reallocate(nullptr, arena->remaining, 1);
        vector_push(&arena->blocks, arena->next);
    }
    char *copy = arena->next;
    arena->next += space;
    arena->remaining -= space;
    if (size)
        memcpy(copy, data, size);
    copy[size] = '\0';
    return copy;
}

const char *arena_string(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text));
}

const char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = string_vformat(format, arguments);
    va_end(arguments);
    return arena_string(arena, text);
}

void arena_deinit(struct arena *arena)
{
    string_vector_deinit(&arena->blocks);
    *arena = (struct arena){};
}
