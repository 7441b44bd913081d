/* Numbers distinct byte strings 0, 1, 2, ... and keeps one copy of each. Zeroed is empty. */
#pragma once

#include "base/arena.h"
#include "base/map.h"

struct intern_table {
    VECTOR(struct bytes) values;
    struct map by_hash;
    struct arena storage;
};

/* A struct used as a key must have no padding. */
uint32_t intern(struct intern_table *table, const void *data, size_t size);
bool intern_has(const struct intern_table *table, const char *text);
void intern_table_deinit(struct intern_table *table);

static inline uint32_t intern_string(struct intern_table *table, const char *text)
{
    return intern(table, text, strlen(text));
}

/* The stored copy: aligned, NUL-terminated, and valid as long as the table. */
static inline const void *interned(const struct intern_table *table, uint32_t id)
{
    return table->values.items[id].data;
}
