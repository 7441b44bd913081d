#include "base/sort.h"

#include <string.h>

#include "base/memory.h"

#define DIGIT_BITS 11
#define DIGIT_VALUES (1u << DIGIT_BITS)
#define FEWEST_FOR_RADIX 64

static void insertion_sort(uint64_t *words, size_t count, size_t stride)
{
    uint64_t item[stride];
    for (size_t i = 1; i < count; i++) {
        size_t place = i;
        while (place && words[(place - 1) * stride] > words[i * stride])
            place--;
        memcpy(item, words + i * stride, sizeof item);
        memmove(words + (place + 1) * stride, words + place * stride, (i - place) * sizeof item);
        memcpy(words + place * stride, item, sizeof item);
    }
}

void sort_by_leading_key(void *items, size_t count, size_t size)
{
    size_t stride = size / sizeof(uint64_t);
    uint64_t *from = items, varying = 0;
    bool is_sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying |= from[i * stride] ^ from[0];
        is_sorted &= from[i * stride] >= from[(i - 1) * stride];
    }
    if (is_sorted)
        return;
    if (count < FEWEST_FOR_RADIX) {
        insertion_sort(items, count, stride);
        return;
    }
    AUTO_FREE uint64_t *scratch = reallocate(nullptr, count, size);
    uint64_t *to = scratch;
    for (int shift = __builtin_ctzll(varying); shift < 64 && varying >> shift;
         shift += DIGIT_BITS) {
        size_t starts[DIGIT_VALUES + 1] = {};
        for (size_t i = 0; i < count; i++)
            starts[1 + (from[i * stride] >> shift) % DIGIT_VALUES]++;
        for (size_t digit = 1; digit < DIGIT_VALUES; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++) {
            uint64_t *place = to + stride * starts[(from[i * stride] >> shift) % DIGIT_VALUES]++;
            for (size_t word = 0; word < stride; word++)
                place[word] = from[i * stride + word];
        }
        uint64_t *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != items)
        memcpy(items, from, count * size);
}
