/* What the functions that stand in for the C library's have in common. */
#pragma once

#include "base/common.h"

#define EXPORTED __attribute__((visibility("default")))

/* Any of them may be called first, from another library's constructor. */
void agent_start(void);

void *find_next(const char *name, void *_Atomic *cache);

/* The definition that ours hides. */
#define NEXT(name)                                                                                 \
    ({                                                                                             \
        static void *_Atomic cache_;                                                               \
        (__typeof__(&name))find_next(#name, &cache_);                                              \
    })
