#include "cli/quality.h"

#include "base/buffer.h"

#define FEWEST_SAMPLES 100
#define MOST_LOST_PERCENT 1
#define MOST_CUT_PERCENT 5

static double percent_of(uint64_t part, uint64_t whole)
{
    return 100 * (double)part / (double)MAX(whole, 1);
}

char *collection_quality(const struct collect_outcome *outcome)
{
    double lost = percent_of(outcome->lost_samples, outcome->samples + outcome->lost_samples);
    double cut = percent_of(outcome->cut_stacks, outcome->stacks);
    if (lost > MOST_LOST_PERCENT)
        return string_format("It is poor: %.0f%% of samples were lost; raise sampling-interval.",
                             lost);
    if (outcome->samples < FEWEST_SAMPLES)
        return string_copy("It is rough: run for longer, or lower sampling-interval.");
    if (cut > MOST_CUT_PERCENT)
        return string_format("It is poor: %.0f%% of stacks are cut, though self times are right.",
                             cut);
    return string_copy("It is good.");
}
