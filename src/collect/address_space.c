#include "collect/address_space.h"

void address_space_insert(struct address_space *space, struct mapping mapping)
{
    if (mapping.runtime_end <= mapping.runtime_start)
        return;
    size_t first = vector_count_up_to(space, runtime_end, mapping.runtime_start);
    size_t past = vector_count_up_to(space, runtime_start, mapping.runtime_end - 1);

    struct mapping pieces[3];
    size_t count = 0;
    if (first < past && space->items[first].runtime_start < mapping.runtime_start) {
        pieces[count] = space->items[first];
        pieces[count++].runtime_end = mapping.runtime_start;
    }
    pieces[count++] = mapping;
    if (first < past && space->items[past - 1].runtime_end > mapping.runtime_end) {
        pieces[count] = space->items[past - 1];
        pieces[count++].runtime_start = mapping.runtime_end;
    }

    vector_reserve(space, count);
    memmove(space->items + first + count, space->items + past,
            (space->count - past) * sizeof mapping);
    memcpy(space->items + first, pieces, count * sizeof mapping);
    space->count += count - (past - first);
}

void address_space_copy(struct address_space *to, const struct address_space *from)
{
    to->count = 0;
    vector_append(to, from->items, from->count);
}
