/*
 * Names for kernel addresses. They exist only on this machine until it reboots, so the collector
 * stores them; the addresses, which are the kernel's secret, are not stored.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/file.h"

struct kernel_symbol {
    uint64_t address;
    uint64_t name; /* an offset in the table */
};

/* Zeroed is not started. */
struct kernel_symbols {
    bool started, has_loader;
    pthread_t loader;
    atomic_bool ready;
    struct mapped_file cached;
    struct buffer built;
    struct bytes table;
    struct {
        const struct kernel_symbol *items;
        size_t count;
    } sorted;
};

/* Starts loading if need be, in the background, and tells whether lookups work yet. */
bool kernel_symbols_poll(struct kernel_symbols *symbols);
void kernel_symbols_wait(struct kernel_symbols *symbols);
/* In place of those two, to spare memory: lookups then work for these addresses alone. */
void kernel_symbols_load_only(struct kernel_symbols *symbols, u64_vector *addresses);
/* null if the address has no name. */
const struct kernel_symbol *kernel_symbols_find(const struct kernel_symbols *symbols,
                                                uint64_t runtime_address);
const char *kernel_symbol_name(const struct kernel_symbols *symbols,
                               const struct kernel_symbol *symbol);
void kernel_symbols_deinit(struct kernel_symbols *symbols);
