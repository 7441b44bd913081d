/*
 * Finds the definition that ours hides, for a caller that may have been loaded by dlopen with
 * libraries of its own. Python's modules often are, each with its own copy of libgomp.
 */
#pragma once

#include "base/common.h"

#define MOST_SCOPES 32

/* Zeroed, one for each function. */
struct scoped_function {
    void *_Atomic global;
    _Atomic bool is_not_global;
    void *_Atomic by_scope[MOST_SCOPES];
};

/* `caller` is an address in the calling code. */
void *find_in_scope(const char *name, struct scoped_function *cache, uint64_t caller);

#define NEXT_FOR(name, caller)                                                                     \
    ({                                                                                             \
        static struct scoped_function cache_;                                                      \
        cache_.global ?: find_in_scope(name, &cache_, caller);                                     \
    })
