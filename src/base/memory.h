/* Allocation that cannot fail: with no memory left, the process says so and exits. */
#pragma once

#include <stdarg.h>
#include <stdlib.h>

#include "base/common.h"

/* Zero-filled. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
void *reallocate(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
char *string_copy(const char *text);
char *string_copy_part(const char *text, size_t length);
char *string_format(const char *format, ...) PRINTF_LIKE(1);
char *string_vformat(const char *format, va_list arguments);

/* `count` indexes, each NONE. */
uint32_t *allocate_indexes(size_t count);

static inline void free_at(void *pointer)
{
    free(*(void **)pointer);
}
#define AUTO_FREE CLEANUP(free_at)

/* Moves a pointer out of an AUTO_FREE variable. */
#define TAKE(variable)                                                                             \
    ({                                                                                             \
        auto taken_ = (variable);                                                                  \
        (variable) = nullptr;                                                                      \
        taken_;                                                                                    \
    })
