#include "query/event_review.h"

#include <inttypes.h>

#include "base/text.h"
#include "profile/events.h"
#include "query/value.h"

#define NOTABLE_SHARE 0.01
#define NOTABLE_UNSAMPLED_SHARE 0.25
#define FEWEST_USEFUL_SAMPLES 100
#define SAY(...) arena_format(&verdict->strings, __VA_ARGS__)

static void add(struct verdict *verdict, const char *what, const char *cause, const char *remedy)
{
    vector_push(&verdict->shortfalls, {what, cause, remedy, false});
}

static void review_imported_stacks(struct verdict *verdict, const struct profile *profile,
                                   bool has_stacks)
{
    const struct profile_run *run = &profile->run;
    double deep = share_of(run->samples_by_end[STACK_CUT_AT_SIZE], run->tick_count);
    double others = 1 - verdict->whole_stack_share - deep;
    if (!has_stacks) {
        add(verdict, "No stack has its callers, so all start at [truncated].",
            "The recording was made without stacks. Self figures are right.",
            "To get them: perf record --call-graph dwarf");
        return;
    }
    if (deep >= NOTABLE_SHARE)
        add(verdict, SAY("%.1f%% of stacks start at [truncated]: they are too deep.", 100 * deep),
            "The recorder kept only their innermost part. Self figures are right.",
            "To keep more: perf record --call-graph dwarf,65528");
    if (others >= NOTABLE_SHARE && profile->facts.stack_copy_size)
        add(verdict, SAY("%.1f%% of stacks start at [truncated].", 100 * others),
            "Unwinding needs the very binaries that ran, and a machine of their architecture.",
            "Import it where it was recorded, or give their folder: dwell import FILE --search-dir "
            "DIR");
    else if (others >= NOTABLE_SHARE)
        add(verdict, SAY("%.1f%% of stacks start at [truncated].", 100 * others),
            "They were followed by frame pointers, which not all of the code keeps.",
            "Build with -fno-omit-frame-pointer, or use: perf record --call-graph dwarf");
}

static void review_import(struct verdict *verdict, const struct profile *profile,
                          const struct profile_events *events)
{
    const struct profile_run *run = &profile->run;
    if (run->sample_count < FEWEST_USEFUL_SAMPLES)
        add(verdict,
            SAY("With %" PRIu64 " sample%s, the shares are rough.", run->sample_count,
                plural(run->sample_count)),
            "The recording has no more of that event.",
            "Record for longer, or more often: perf record -F 10000");
    if (run->progress.lost_samples)
        add(verdict,
            SAY("%" PRIu64 " samples were lost, and are in no figure.", run->progress.lost_samples),
            "The recorder could not keep up.", "Give it larger buffers: perf record -m 16M");
    if (run->progress.throttles)
        add(verdict, "Some stretches have no samples.",
            SAY("The kernel throttled the sampling %" PRIu64 " times.", run->progress.throttles),
            "Record less often: perf record -F 1000");
    bool has_stacks = false;
    vector_for (event, events)
        has_stacks |= event->sums.flags & EVENT_HAS_STACKS;
    if (run->sample_count)
        review_imported_stacks(verdict, profile, has_stacks);
}

static void review_counter(struct verdict *verdict, const struct profile_event *event)
{
    double unsampled = 1 - ((double)event->recorded_weight * event->scale + (double)event->lost) /
                               (double)event->total;
    if (event->sums.wanted_time && !event->sums.running_time)
        add(verdict, SAY("%s was never counted.", event->name),
            "It did not get a counter: others had them all, or the run ended before its turn.",
            "Ask for fewer events, or add: --allow-multiple-runs");
    else if (share_of(event->lost, event->total) >= NOTABLE_SHARE)
        add(verdict,
            SAY("%.1f%% of %s is under [lost].", 100 * share_of(event->lost, event->total),
                event->name),
            "Its samples came faster than the collector could take them. The total is right.",
            SAY("Sample it less often: --knob event-config=%s:sa=%.0f", event->name,
                10 * event_sample_weight(event)));
    else if (event->total && !(event->sums.flags & EVENT_IS_UNSAMPLED) &&
             unsampled >= NOTABLE_UNSAMPLED_SHARE && event->samples < FEWEST_USEFUL_SAMPLES)
        add(verdict, SAY("%.0f%% of %s is under [unsampled].", 100 * unsampled, event->name),
            "It happened too seldom for its period. The total is right.",
            SAY("Sample it more often: --knob event-config=%s:sa=%" PRIu64, event->name,
                1 + event->total / 1000));
}

void review_events(struct verdict *verdict, const struct profile *profile)
{
    AUTO_VECTOR struct profile_events events = profile_events(profile);
    if (profile_is_imported(profile))
        review_import(verdict, profile, &events);
    /* The events of a ready-made analysis are not the user's to tune. */
    bool is_users_choice = equal(profile->facts.analysis, "runsa");
    double least_share = 1;
    vector_for (event, &events) {
        least_share = MIN(least_share, event_running_share(event) ?: 1);
        if (is_users_choice || event->lost || !event->sums.running_time)
            review_counter(verdict, event);
    }
    if (least_share < 1)
        add(verdict, "The events took turns on the counters, so their counts are estimates.",
            SAY("Each is scaled up from its turns, which were as little as %.0f%% of the time.",
                100 * least_share),
            "For exact counts, if the program does the same each time: --allow-multiple-runs");
}

bool review_imported_module(struct verdict *verdict, const struct profile *profile,
                            const struct profile_module *module, const char *what)
{
    if (!profile_is_imported(profile))
        return false;
    if (module->kind == MODULE_KERNEL)
        add(verdict, what, "Only the machine that runs a kernel can name its functions.",
            "Import the recording there, as a user who may read /proc/kallsyms.");
    else if (module->kind == MODULE_FILE && !module->identity)
        add(verdict, what,
            SAY("The recording has no build ID for %s, and no file here is known to be it.",
                profile_text(profile, module->path)),
            "If you have the very file, give its folder: dwell import FILE --search-dir DIR");
    else
        return false;
    return true;
}
