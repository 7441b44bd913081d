/* Tells which global variable a data address is in. */
#pragma once

#include "collect/address_space.h"

struct data_symbol {
    uint64_t address, size;
    const char *name;
};

/* A module's, filled when it is first needed. */
struct module_data {
    uint64_t start, end; /* of all that is loaded */
    VECTOR(struct data_symbol) symbols;
};

struct global {
    const struct module *module;
    const char *name; /* its symbol; null for static data that has none */
    uint64_t size, offset;
};

/* False if the address is in no module's file. */
bool global_find(const struct address_space *space, uint64_t runtime_address,
                 struct global *global);
