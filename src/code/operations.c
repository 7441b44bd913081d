#include "code/operations.h"

/* Integer code has a stray vector instruction, to copy a structure. A vector loop has more. */
#define MOST_INSTRUCTIONS_PER_VECTOR 6

static enum operation prevailing(const size_t counts[OPERATION_COUNT], size_t total)
{
    size_t vectors = total - counts[OPERATION_OTHER] - counts[OPERATION_SCALAR];
    if (vectors < counts[OPERATION_SCALAR] || vectors * MOST_INSTRUCTIONS_PER_VECTOR < total)
        return OPERATION_SCALAR;
    enum operation widest = OPERATION_COUNT - 1;
    while (!counts[widest])
        widest--;
    return widest;
}

void sampled_operations(const struct architecture *architecture, const struct flow_graph *graph,
                        uint32_t block, struct buffer *operations)
{
    const struct block *own = &graph->blocks.items[block];
    uint8_t *each = vector_extend(operations, own->count);
    size_t counts[OPERATION_COUNT] = {};
    for (size_t i = 0; i < own->count; i++)
        counts[each[i] = architecture->classify(&graph->instructions.items[own->first + i])]++;
    /*
     * An interrupt waits for the slow instruction to finish, so the sample shows the one after it.
     * Counting and jumping go with the work that they serve.
     */
    enum operation usual = prevailing(counts, own->count);
    for (size_t i = own->count; i--;)
        each[i] = (i ? each[i - 1] : OPERATION_OTHER) ?: usual;
}
