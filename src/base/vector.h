/* Growable arrays. A zeroed vector is empty; growth moves the items. */
#pragma once

#include <string.h>

#include "base/memory.h"

#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

typedef VECTOR(uint32_t) u32_vector;
typedef VECTOR(uint64_t) u64_vector;
typedef VECTOR(char *) string_vector;

#define vector_reserve(vector, extra)                                                              \
    do {                                                                                           \
        size_t needed_ = (vector)->count + (extra);                                                \
        if (needed_ > (vector)->capacity || !(vector)->items) {                                    \
            (vector)->capacity = MAX(needed_, 2 * (vector)->capacity + 8);                         \
            (vector)->items =                                                                      \
                reallocate((vector)->items, (vector)->capacity, sizeof *(vector)->items);          \
        }                                                                                          \
    } while (0)

/* Appends a value, and gives its index. */
#define vector_push(vector, ...)                                                                   \
    ({                                                                                             \
        typeof(*(vector)->items) value_ = __VA_ARGS__;                                             \
        vector_reserve(vector, 1);                                                                 \
        (vector)->items[(vector)->count] = value_;                                                 \
        (uint32_t)(vector)->count++;                                                               \
    })

/* Appends `extra` zeroed items, and gives the first. */
#define vector_extend(vector, extra)                                                               \
    ({                                                                                             \
        size_t extra_ = (extra);                                                                   \
        vector_reserve(vector, extra_);                                                            \
        auto first_ = (vector)->items + (vector)->count;                                           \
        memset(first_, 0, extra_ * sizeof *first_);                                                \
        (vector)->count += extra_;                                                                 \
        first_;                                                                                    \
    })

#define vector_append(vector, source, extra)                                                       \
    do {                                                                                           \
        size_t extra_ = (extra);                                                                   \
        vector_reserve(vector, extra_);                                                            \
        if (extra_)                                                                                \
            memcpy((vector)->items + (vector)->count, source, extra_ * sizeof *(vector)->items);   \
        (vector)->count += extra_;                                                                 \
    } while (0)

#define vector_last(vector) ((vector)->items[(vector)->count - 1])

#define vector_for(item, vector)                                                                   \
    for (auto item = (vector)->items; item && item < (vector)->items + (vector)->count; item++)

#define vector_sort(vector, compare)                                                               \
    do {                                                                                           \
        if ((vector)->count)                                                                       \
            qsort((vector)->items, (vector)->count, sizeof *(vector)->items, compare);             \
    } while (0)

/* How many items have `field` at or below `key`, in a vector sorted by that field. */
#define vector_count_up_to(vector, field, key)                                                     \
    ({                                                                                             \
        size_t low_ = 0, high_ = (vector)->count;                                                  \
        while (low_ < high_) {                                                                     \
            size_t middle_ = low_ + (high_ - low_) / 2;                                            \
            if ((vector)->items[middle_].field <= (key))                                           \
                low_ = middle_ + 1;                                                                \
            else                                                                                   \
                high_ = middle_;                                                                   \
        }                                                                                          \
        low_;                                                                                      \
    })

/* Takes any vector. */
static inline void vector_deinit(void *vector)
{
    void *items;
    memcpy(&items, vector, sizeof items);
    free(items);
    memset(vector, 0, sizeof(u32_vector));
}
#define AUTO_VECTOR CLEANUP(vector_deinit)

/* For a vector that owns its strings. */
static inline void string_vector_deinit(string_vector *strings)
{
    vector_for (string, strings)
        free(*string);
    vector_deinit(strings);
}
