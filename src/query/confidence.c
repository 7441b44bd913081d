#include "query/confidence.h"

#include <math.h>

#define Z_95 1.959964

static double time_per_sample(const struct view *view)
{
    return view->options->counts_samples
               ? 1
               : (double)MAX(view->profile->run.effective_interval, view->profile->facts.interval);
}

/* The run's total is counted and not sampled, so a time is a share of it: Wilson's interval. */
struct time_range sampling_range(const struct view *view, uint64_t time)
{
    double total = (double)view->unfiltered_time;
    if (!total)
        return (struct time_range){};
    double samples = total / time_per_sample(view), share = fmin((double)time / total, 1);
    double pull = Z_95 * Z_95 / samples;
    double middle = (share + pull / 2) / (1 + pull);
    double reach = sqrt(pull * share * (1 - share) + pull * pull / 4) / (1 + pull);
    uint64_t low = (uint64_t)(fmax(middle - reach, 0) * total);
    uint64_t high = (uint64_t)(fmin(middle + reach, 1) * total);
    return (struct time_range){MIN(low, time), MAX(high, time)};
}

/* Two totals are free to differ, so each time is taken as a Poisson count, which is wider. */
uint64_t difference_noise(const struct view *first, uint64_t first_time, const struct view *second,
                          uint64_t second_time)
{
    double a = time_per_sample(first), b = time_per_sample(second);
    return (uint64_t)(Z_95 * sqrt((double)first_time * a + (double)second_time * b) + fmax(a, b));
}
