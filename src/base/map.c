#include "base/map.h"

#include "base/memory.h"

void map_grow(struct map *map)
{
    struct map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 64;
    map->entries = allocate(map->capacity, sizeof *map->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].used)
            *map_probe(map, old.entries[i].key) = old.entries[i];
    free(old.entries);
}

void map_remove(struct map *map, uint64_t key)
{
    if (!map->count)
        return;
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(map_probe(map, key) - map->entries);
    if (!map->entries[hole].used)
        return;
    /* Pull back each later entry whose probe passes over the hole. */
    for (size_t at = (hole + 1) & mask; map->entries[at].used; at = (at + 1) & mask) {
        size_t home = map_home(map, map->entries[at].key);
        if (((at - home) & mask) >= ((at - hole) & mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole].used = false;
    map->count--;
}

void map_deinit(struct map *map)
{
    free(map->entries);
    *map = (struct map){};
}
