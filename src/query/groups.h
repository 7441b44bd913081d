/* Time by any combination of keys: the bottom-up answer. */
#pragma once

#include "query/keys.h"
#include "query/runtime.h"

struct key_list {
    const struct group_key *items[KEY_COUNT];
    size_t count;
};

struct group {
    struct subject subject; /* one member, which gives the keys' values */
    uint32_t bin;
    uint64_t time;
    uint64_t by_activity[ACTIVITY_COUNT];
};

struct groups {
    struct group *items; /* most time first; none is empty */
    size_t count, capacity;
};

/* Equal stretches of the run. The last also takes anything later. */
struct time_bins {
    uint64_t start, width;
    uint32_t count;
};

/* Frames, or threads, that the keys cannot tell apart. */
struct classes {
    uint32_t *of_member;
    u32_vector first_member;
};

struct classes classify(const struct view *view, const struct key_list *keys, bool of_threads);
void classes_deinit(struct classes *classes);

struct groups group_samples(const struct view *view, const struct key_list *keys);
struct groups group_samples_in_bins(const struct view *view, const struct key_list *keys,
                                    struct time_bins bins);
