#include "base/intern.h"

#include <xxhash.h>

/* Values with equal hashes take the following keys. Leaves `key` at the first free one. */
static uint32_t find(const struct intern_table *table, const void *data, size_t size, uint64_t *key)
{
    uint32_t id;
    for (*key = XXH3_64bits(data, size); (id = map_get(&table->by_hash, *key)) != NONE; ++*key) {
        struct bytes known = table->values.items[id];
        if (known.size == size && (!size || memcmp(known.data, data, size) == 0))
            break;
    }
    return id;
}

uint32_t intern(struct intern_table *table, const void *data, size_t size)
{
    uint64_t key;
    uint32_t id = find(table, data, size, &key);
    if (id == NONE) {
        id = vector_push(&table->values, {arena_copy(&table->storage, data, size), size});
        *map_slot(&table->by_hash, key) = id;
    }
    return id;
}

bool intern_has(const struct intern_table *table, const char *text)
{
    uint64_t key;
    return find(table, text, strlen(text), &key) != NONE;
}

void intern_table_deinit(struct intern_table *table)
{
    vector_deinit(&table->values);
    map_deinit(&table->by_hash);
    arena_deinit(&table->storage);
}
