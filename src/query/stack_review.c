#include <inttypes.h>

#include "query/review.h"
#include "query/value.h"

#define NOTABLE_STACK_SHARE 0.001

static int by_stuck_samples(const void *a, const void *b)
{
    return COMPARE(((const struct module_tally *)b)->stuck_samples,
                   ((const struct module_tally *)a)->stuck_samples);
}

static const char *truncated_share(struct review *review, uint64_t samples)
{
    double share = share_of(samples, review->profile->run.tick_count);
    if (share < NOTABLE_STACK_SHARE || samples < 3)
        return nullptr;
    return SAY(review, "%.1f%% of stacks start at [truncated]", 100 * share);
}

static void review_stuck_module(struct review *review, const struct module_tally *tally,
                                const char *share)
{
    const struct profile *profile = review->profile;
    const struct profile_module *module = &profile->modules.items[tally->module];
    const char *what = SAY(review, "%s in %s.", share, profile_text(profile, module->name));
    if (module->trouble)
        add_shortfall(
            review, what,
            SAY(review, "The collector could not read %s: %s.", profile_text(profile, module->path),
                profile_text(profile, module->trouble)),
            "Keep the file readable and in place while the program starts, and collect again.");
    else if (module->kind == MODULE_GENERATED)
        add_shortfall(
            review, what, "That code was made at run time, and keeps no frame pointers.",
            "Have the runtime keep them, and collect again. For Java: -XX:+PreserveFramePointer");
    else if (module->kind == MODULE_UNKNOWN)
        add_shortfall(review, what, "The samples fell outside every known mapping.", nullptr);
    else
        add_shortfall(review, what, "That code has no usable unwind tables, or is 32-bit.",
                      "Build it for 64 bits with -fasynchronous-unwind-tables; give assembly .cfi "
                      "directives.");
}

static const char *remedy_for_cut(struct review *review)
{
    if (is_in_process(review))
        return nullptr;
    return SAY(
        review,
        "Dwell follows deep stacks, a few samples after they appear, in a dynamically linked "
        "program that it starts on Linux 5.13 or later. Otherwise, or for brief bursts: %s",
        collect_with(review, "sampling-mode=sw"));
}

void review_stacks(struct review *review)
{
    const struct profile *profile = review->profile;
    const uint64_t *ends = profile->run.samples_by_end;
    const char *share = truncated_share(review, ends[STACK_CUT_AT_SIZE]);
    if (share)
        add_shortfall(review, SAY(review, "%s: they are too deep.", share),
                      SAY(review,
                          "Only the innermost %" PRIu64
                          " KB of a stack is copied. Self times are right.",
                          (profile->facts.stack_copy_size + KIB / 2) / KIB),
                      remedy_for_cut(review));
    if ((share = truncated_share(review, ends[STACK_CUT_AT_GAP])))
        add_shortfall(
            review, SAY(review, "%s: their copy ended early.", share),
            "The kernel stops copying at a stack page that was never touched. Self times are "
            "right.",
            remedy_for_cut(review));
    if ((share = truncated_share(review, ends[STACK_SWITCHED])))
        add_shortfall(
            review, SAY(review, "%s: their callers are on another stack.", share),
            "Handlers on a sigaltstack, and Go's runtime, switch stacks; the kernel copies only "
            "one. Self times are right.",
            nullptr);
    vector_sort(&review->modules, by_stuck_samples);
    for (size_t i = 0; i < MIN(review->modules.count, MOST_MODULES_NAMED); i++)
        if ((share = truncated_share(review, review->modules.items[i].stuck_samples)))
            review_stuck_module(review, &review->modules.items[i], share);
}
