/* What the functions that stand in for the C library's have in common. */
#pragma once

#include "agent/snapshot.h"

#define EXPORTED __attribute__((visibility("default")))

/* Any of them may be called first, from another library's constructor. */
void agent_start(void);

/* These exist only in the library that has src/agent/tracing. */
#define IF_TRACING __attribute__((weak, visibility("hidden")))
IF_TRACING void tracing_begin_thread(const struct sampled_thread *thread);
IF_TRACING void tracing_end_thread(const void *function);

void *find_next(const char *name, void *_Atomic *cache);

/* The definition that ours hides. */
#define NEXT(name)                                                                                 \
    ({                                                                                             \
        static void *_Atomic cache_;                                                               \
        (typeof(&name))(cache_ ?: find_next(#name, &cache_));                                      \
    })
