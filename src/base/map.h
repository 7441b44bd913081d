/* A hash table from 64-bit keys to indexes. A zeroed map is empty. */
#pragma once

#include "base/common.h"

struct map_entry {
    uint64_t key;
    uint32_t value;
    bool used;
};

struct map {
    struct map_entry *entries;
    size_t count, capacity;
};

void map_grow(struct map *map);
void map_remove(struct map *map, uint64_t key);
void map_deinit(struct map *map);

static inline size_t map_home(const struct map *map, uint64_t key)
{
    uint64_t mixed = (key ^ key >> 29) * 0x9e3779b97f4a7c15;
    return (mixed >> 32) & (map->capacity - 1);
}

static inline struct map_entry *map_probe(const struct map *map, uint64_t key)
{
    size_t at = map_home(map, key);
    while (map->entries[at].used && map->entries[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->entries[at];
}

/* NONE if the key is absent. */
static inline uint32_t map_get(const struct map *map, uint64_t key)
{
    if (!map->count)
        return NONE;
    const struct map_entry *entry = map_probe(map, key);
    return entry->used ? entry->value : NONE;
}

/* The key's value, added as NONE if absent. The pointer lasts until the map next changes. */
static inline uint32_t *map_slot(struct map *map, uint64_t key)
{
    if (map->count * 3 >= map->capacity * 2)
        map_grow(map);
    struct map_entry *entry = map_probe(map, key);
    if (!entry->used) {
        *entry = (struct map_entry){.key = key, .value = NONE, .used = true};
        map->count++;
    }
    return &entry->value;
}
