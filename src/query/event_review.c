#include <inttypes.h>

#include "base/text.h"
#include "profile/events.h"
#include "query/review.h"
#include "query/value.h"

#define NOTABLE_UNSAMPLED_SHARE 0.25

static void review_imported_stacks(struct review *review, bool has_stacks)
{
    const struct profile *profile = review->profile;
    const struct profile_run *run = &profile->run;
    double deep = share_of(run->samples_by_end[STACK_CUT_AT_SIZE], run->tick_count);
    double others = 1 - review->verdict->whole_stack_share - deep;
    if (!has_stacks) {
        add_shortfall(review, "No stack has its callers, so all start at [truncated].",
                      "The recording was made without stacks. Self figures are right.",
                      "To get them: perf record --call-graph dwarf");
        return;
    }
    if (deep >= NOTABLE_SHARE)
        add_shortfall(
            review,
            SAY(review, "%.1f%% of stacks start at [truncated]: they are too deep.", 100 * deep),
            "The recorder kept only their innermost part. Self figures are right.",
            "To keep more: perf record --call-graph dwarf,65528");
    if (others >= NOTABLE_SHARE && profile->facts.stack_copy_size)
        add_shortfall(
            review, SAY(review, "%.1f%% of stacks start at [truncated].", 100 * others),
            "Unwinding needs the very binaries that ran, and a machine of their architecture.",
            "Import it where it was recorded, or give their folder: dwell import FILE --search-dir "
            "DIR");
    else if (others >= NOTABLE_SHARE)
        add_shortfall(review, SAY(review, "%.1f%% of stacks start at [truncated].", 100 * others),
                      "They were followed by frame pointers, which not all of the code keeps.",
                      "Build with -fno-omit-frame-pointer, or use: perf record --call-graph dwarf");
}

static void review_import(struct review *review, const struct profile_events *events)
{
    const struct profile *profile = review->profile;
    const struct profile_run *run = &profile->run;
    if (run->sample_count < FEWEST_USEFUL_SAMPLES)
        add_shortfall(review,
                      SAY(review, "With %" PRIu64 " sample%s, the shares are rough.",
                          run->sample_count, plural(run->sample_count)),
                      "The recording has no more of that event.",
                      "Record for longer, or more often: perf record -F 10000");
    if (run->progress.lost_samples)
        add_shortfall(review,
                      SAY(review, "%" PRIu64 " samples were lost, and are in no figure.",
                          run->progress.lost_samples),
                      "The recorder could not keep up.",
                      "Give it larger buffers: perf record -m 16M");
    if (run->progress.throttles)
        add_shortfall(review, "Some stretches have no samples.",
                      SAY(review, "The kernel throttled the sampling %" PRIu64 " times.",
                          run->progress.throttles),
                      "Record less often: perf record -F 1000");
    bool has_stacks = false;
    vector_for (event, events)
        has_stacks |= event->sums.flags & EVENT_HAS_STACKS;
    if (run->sample_count)
        review_imported_stacks(review, has_stacks);
}

static void review_counter(struct review *review, const struct profile_event *event)
{
    double unsampled = 1 - ((double)event->recorded_weight * event->scale + (double)event->lost) /
                               (double)event->total;
    if (event->sums.wanted_time && !event->sums.running_time)
        add_shortfall(
            review, SAY(review, "%s was never counted.", event->name),
            "It did not get a counter: others had them all, or the run ended before its turn.",
            "Ask for fewer events, or add: --allow-multiple-runs");
    else if (share_of(event->lost, event->total) >= NOTABLE_SHARE)
        add_shortfall(
            review,
            SAY(review, "%.1f%% of %s is under [lost].", 100 * share_of(event->lost, event->total),
                event->name),
            "Its samples came faster than the collector could take them. The total is right.",
            SAY(review, "Sample it less often: --knob event-config=%s:sa=%.0f", event->name,
                10 * event_sample_weight(event)));
    else if (event->total && !(event->sums.flags & EVENT_IS_UNSAMPLED) &&
             unsampled >= NOTABLE_UNSAMPLED_SHARE && event->samples < FEWEST_USEFUL_SAMPLES)
        add_shortfall(
            review, SAY(review, "%.0f%% of %s is under [unsampled].", 100 * unsampled, event->name),
            "It happened too seldom for its period. The total is right.",
            SAY(review, "Sample it more often: --knob event-config=%s:sa=%" PRIu64, event->name,
                1 + event->total / 1000));
}

void review_events(struct review *review)
{
    const struct profile *profile = review->profile;
    AUTO_VECTOR struct profile_events events = profile_events(profile);
    if (profile_is_imported(profile))
        review_import(review, &events);
    /* The events of a ready-made analysis are not the user's to tune. */
    bool is_users_choice = equal(profile->facts.analysis, "runsa");
    double least_share = 1;
    vector_for (event, &events) {
        least_share = MIN(least_share, event_running_share(event) ?: 1);
        if (is_users_choice || event->lost || !event->sums.running_time)
            review_counter(review, event);
    }
    if (least_share < 1)
        add_shortfall(
            review, "The events took turns on the counters, so their counts are estimates.",
            SAY(review,
                "Each is scaled up from its turns, which were as little as %.0f%% of the time.",
                100 * least_share),
            "For exact counts, if the program does the same each time: --allow-multiple-runs");
}
