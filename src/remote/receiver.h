/* Writes a recording that arrives in pieces, and keeps it within its limits. */
#pragma once

#include "result/limiter.h"

struct receiver {
    struct recorder recorder;
    struct limiter limiter;
    uint64_t data_limit;
    struct buffer partial; /* what has arrived of the next chunk */
    bool has_begun, has_ended;
    uint64_t segment, time;
    void (*on_module)(void *context, const struct module_record *module);
    void *context;
};

/* The caller then sets `on_module`. */
[[nodiscard]] struct error *receiver_init(struct receiver *receiver, const char *result,
                                          uint64_t data_limit);
void receiver_deinit(struct receiver *receiver);

/* After an error, the bytes wait in memory for the next call. */
[[nodiscard]] struct error *receiver_add(struct receiver *receiver, struct bytes bytes);
[[nodiscard]] struct error *receiver_finish(struct receiver *receiver);
