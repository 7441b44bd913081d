#include "query/review.h"

#include "base/text.h"
#include "query/value.h"

void add_shortfall(struct review *review, const char *what, const char *cause, const char *remedy)
{
    vector_push(&review->verdict->shortfalls, {what, cause, remedy, false});
}

bool is_in_process(const struct review *review)
{
    return equal(review->profile->facts.sampler, SAMPLER_NAME_IN_PROCESS);
}

bool takes_only_samples(const struct review *review)
{
    const char *analysis = review->profile->facts.analysis;
    return equal(analysis, "hotspots") || equal(analysis, "threading");
}

const char *collect_with(struct review *review, const char *knob)
{
    const struct run_facts *facts = &review->profile->facts;
    if (!takes_only_samples(review))
        return SAY(review, "--knob %s", knob);
    return SAY(review, "dwell collect %s --knob %s -- %s", facts->analysis, knob,
               text_width(facts->command) <= 40 ? facts->command : "PROGRAM");
}

const char *percent_of_time(struct review *review, uint64_t time)
{
    return SAY(review, "%.1f%% of %s", 100 * share_of(time, review->total_time),
               review->profile->measure ?: "CPU time");
}

bool is_notable(const struct review *review, uint64_t time)
{
    return share_of(time, review->total_time) >= NOTABLE_SHARE &&
           time >= 3 * review->profile->facts.interval;
}
