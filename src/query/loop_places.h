/* Where in the source the loops of one function's machine code are. */
#pragma once

#include "code/loop_nest.h"
#include "query/loops.h"

/* A location, under the function whose machine code holds it. */
struct site {
    uint64_t function;
    uint32_t location, block; /* NONE if the result lacks its code */
};

struct function_body {
    const struct profile *profile;
    const struct module_code *code;
    const struct module_names *names;
    VECTOR(struct site) sites; /* a stretch of another vector */
    struct flow_graph graph;
    struct loop_nest nest;
};

/*
 * Adds the loops that hold a site. Gives, by the nest's loops, their numbers among those found, or
 * NONE. The caller frees it.
 */
uint32_t *place_loops(const struct function_body *body, bool folds_inlined,
                      struct found_loops *found);

static inline uint64_t site_address(const struct function_body *body, const struct site *site)
{
    return body->profile->locations.items[site->location].address;
}
