/* What the parts of the verdict share. Each part has a file, and adds the shortfalls that it finds.
 */
#pragma once

#include "query/verdict.h"

/* Smaller shortfalls show in the figures, and get no paragraph. */
#define NOTABLE_SHARE 0.01
#define MOST_MODULES_NAMED 3
#define FEWEST_USEFUL_SAMPLES 100

struct module_tally {
    uint32_t module;
    uint64_t unnamed_time, time;
    uint64_t stuck_samples; /* whose unwinding stopped in it */
};

struct review {
    struct verdict *verdict;
    const struct profile *profile;
    const char *result; /* quoted for a shell */
    uint64_t total_time, time_by_kind[FUNCTION_KIND_COUNT];
    uint64_t named_samples;
    VECTOR(struct module_tally) modules;
};

#define SAY(review, ...) arena_format(&(review)->verdict->strings, __VA_ARGS__)

void add_shortfall(struct review *review, const char *what, const char *cause, const char *remedy);
bool is_in_process(const struct review *review);
/* Rather than events, or a recording that was imported. */
bool takes_only_samples(const struct review *review);
bool is_notable(const struct review *review, uint64_t time);
const char *percent_of_time(struct review *review, uint64_t time);
/* The command that collects the same again, with that knob. */
const char *collect_with(struct review *review, const char *knob);

void review_stacks(struct review *review);
void review_names(struct review *review);
/* For sampled events, and for recordings that another tool made. */
void review_events(struct review *review);
