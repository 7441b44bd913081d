/* Sorting by address, for tables too large for qsort to be quick. */
#pragma once

#include "base/common.h"

/* A stable sort of items that start with a uint64_t key. `size` is a multiple of 8. */
void sort_by_leading_key(void *items, size_t count, size_t size);

#define vector_sort_by_leading_key(vector)                                                         \
    sort_by_leading_key((vector)->items, (vector)->count, sizeof *(vector)->items)
