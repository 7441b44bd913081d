/* The summary's contents, before they take the form of text, CSV or JSON. */
#pragma once

#include "query/findings.h"
#include "query/verdict.h"
#include "report/table.h"

/* A metric may be for people only (no key), or for JSON only (no title). */
struct metric {
    unsigned level;
    const char *title, *key;
    struct value value;
    bool precedes_hotspots;
};

struct summary {
    VECTOR(struct metric) metrics;
    struct table hotspots;
    struct findings findings;
    struct verdict verdict;
    struct arena strings;
};

void summary_init(struct summary *summary, const struct view *view);
void summary_deinit(struct summary *summary);

static inline void summary_add(struct summary *summary, unsigned level, const char *title,
                               const char *key, struct value value)
{
    vector_push(&summary->metrics, {level, title, key, value, false});
}
