#include "collect/kallsyms_excerpt.h"

#include <stdio.h>

#include "base/buffer.h"
#include "base/sort.h"

#define PATH "/proc/kallsyms"

/* The best so far among the symbols from the address before this one up to it. */
struct candidate {
    uint64_t wanted, address;
    struct buffer line;
};

char *kallsyms_excerpt(u64_vector *addresses)
{
    AUTO_VECTOR VECTOR(struct candidate) candidates = {};
    vector_sort_by_leading_key(addresses);
    vector_for (address, addresses)
        vector_push(&candidates, {.wanted = *address});

    FILE *file = fopen(PATH, "re");
    AUTO_FREE char *line = nullptr;
    for (size_t size = 0; file && getline(&line, &size, file) > 0;) {
        uint64_t address = strtoull(line, nullptr, 16);
        size_t index = vector_count_up_to(&candidates, wanted, address - 1);
        if (index >= candidates.count || address < candidates.items[index].address)
            continue;
        candidates.items[index].address = address;
        candidates.items[index].line.count = 0;
        buffer_text(&candidates.items[index].line, line);
    }
    if (file)
        fclose(file);

    struct buffer excerpt = {};
    vector_for (candidate, &candidates) {
        buffer_append(&excerpt, candidate->line.items, candidate->line.count);
        vector_deinit(&candidate->line);
    }
    return buffer_as_string(&excerpt);
}

/* Data may come first, and be at zero for anyone. */
bool kallsyms_is_hidden(void)
{
    FILE *file = fopen(PATH, "re");
    AUTO_FREE char *line = nullptr;
    bool has_code = false;
    for (size_t size = 0; file && !has_code && getline(&line, &size, file) > 0;)
        has_code = strcasestr(line, " t ");
    if (file)
        fclose(file);
    return !has_code || !strtoull(line, nullptr, 16);
}
