/* What a threading result comes to, in a few plain sentences. */
#pragma once

#include "query/concurrency.h"
#include "query/thread_states.h"

struct finding {
    const char *text;
    const char *details; /* lines, or null */
    uint64_t time;       /* at stake, summed over threads */
};

struct findings {
    VECTOR(struct finding) list; /* a deadlock first, then the most time */
    struct arena strings;
};

void findings_init(struct findings *findings, struct waits *waits,
                   const struct concurrency *concurrency, const struct thread_lives *lives);
void findings_deinit(struct findings *findings);
