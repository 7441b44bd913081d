/* What samples can be grouped and filtered by. */
#pragma once

#include "base/error.h"
#include "query/value.h"
#include "query/view.h"

/* A key reads either the frame or the thread. */
struct subject {
    const struct view *view;
    const struct view_frame *frame;
    uint32_t thread;
};

enum key_id {
    KEY_FUNCTION,
    KEY_FULL_NAME,
    KEY_MANGLED_NAME,
    KEY_START_ADDRESS,
    KEY_MODULE,
    KEY_MODULE_PATH,
    KEY_SOURCE_FILE,
    KEY_SOURCE_PATH,
    KEY_SOURCE_LINE,
    KEY_ADDRESS,
    KEY_THREAD,
    KEY_THREAD_ID,
    KEY_PROCESS,
    KEY_PROCESS_ID,
    KEY_RANK,
    KEY_HOST,
    KEY_TASK,
    KEY_SYNC_OBJECT,
    KEY_WAIT_TYPE,
    KEY_HOLDER,
    KEY_HOLDER_THREAD,
    KEY_STACK,
    KEY_HOLDER_STACK,
    KEY_DATA_ADDRESS,
    KEY_CACHE_LINE,
    KEY_COUNT,
};

#define KEY_BIT(id) (1u << (id))

struct group_key {
    const char *name, *title;
    bool is_of_thread;
    bool is_of_wait;   /* it means nothing for a sample, and matches none */
    bool is_of_access; /* the same */
    unsigned details;  /* other keys that this one settles, and that its rows show */
};

extern const struct group_key group_keys[KEY_COUNT];

static inline enum key_id key_id_of(const struct group_key *key)
{
    return (enum key_id)(key - group_keys);
}

/* Wanted values of one key are alternatives. Every other filter must hold. */
static inline bool is_alternative(const struct filter *filter, const struct filter *other)
{
    return other == filter || (!filter->excludes && !other->excludes && other->key == filter->key);
}

/* By name or title, in any letter case. */
[[nodiscard]] struct error *key_find(const char *name, const struct group_key **key);

/* Equal for subjects that belong in one row. */
uint64_t key_identity(const struct group_key *key, struct subject subject);
/* A text lasts until the next call in this thread. */
struct value key_value(const struct group_key *key, struct subject subject);
/* Whether the user's text names the subject's value, in any of its usual forms. */
bool key_matches(const struct group_key *key, struct subject subject, const char *text);

static inline struct value count_or_unknown(uint64_t count)
{
    return count ? count_value(count) : UNKNOWN_VALUE;
}

/* The value of a key that a function settles. */
struct value function_value(const struct view *view, uint32_t function, enum key_id key);
