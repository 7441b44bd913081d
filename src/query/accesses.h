/* Sampled accesses to memory, summed by code, by data object, by level or by cache line. */
#pragma once

#include "query/row_finder.h"

enum access_grouping {
    ACCESSES_BY_KEYS,
    ACCESSES_BY_OBJECT,
    ACCESSES_BY_LEVEL,
    ACCESSES_BY_LINE,
};

/* Each figure counts the events that the samples stand for. */
struct access_group {
    const struct access_row *heaviest; /* one member, which names it */
    struct subject subject;            /* that member's */
    uint64_t samples, accesses, loads, stores, contested, tlb_misses;
    uint64_t by_level[LEVEL_COUNT]; /* of those that are no stores */
    double latency, timed;          /* the sum, and how many it is of */
    uint64_t largest_object;
    /* For a cache line. */
    uint32_t threads;
    uint64_t offsets, written_offsets,
        shared_offsets; /* a bit for each byte where accesses start */
};

struct access_groups {
    struct access_group *items; /* most latency first, then most accesses */
    size_t count, capacity;
};

/* By line, only those are kept that threads fight over. */
struct access_groups group_accesses(const struct view *view, const struct key_list *keys,
                                    enum access_grouping grouping);

/* "table", or "heap: load (input.c:40)". The caller frees it. */
char *data_object_name(const struct view *view, const struct access_row *row);
const char *memory_level_name(uint64_t level);
/* The accesses that had to look past the level; they include those that went further still. */
uint64_t misses_of(const struct access_group *group, enum memory_level level);
