#include "query/verdict.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "profile/events.h"
#include "query/job_review.h"
#include "query/review.h"
#include "query/value.h"
#include "result/threading_rows.h"

#define FEWEST_DISTURBED_WAITS 10000
#define SHORTEST_CALM_TURN (50 * MICROSECOND)

static const struct profile_function *function_at(const struct profile *profile, size_t location)
{
    uint32_t frame = profile->locations.items[location].frame;
    return &profile->functions.items[profile->frames.items[frame].function];
}

static void tally_times(struct review *review, const struct sample_totals *totals)
{
    const struct profile *profile = review->profile;
    AUTO_FREE struct {
        uint64_t time, samples;
    } *sums = allocate(profile->locations.count, sizeof *sums);
    for (size_t i = 1; i < profile->nodes.count; i++) {
        sums[profile->nodes.items[i].location].time += totals->times[i];
        sums[profile->nodes.items[i].location].samples += totals->samples[i];
    }
    for (size_t i = 0; i < profile->locations.count; i++) {
        const struct profile_function *leaf = function_at(profile, i);
        review->total_time += sums[i].time;
        review->time_by_kind[leaf->kind] += sums[i].time;
        review->modules.items[leaf->module].time += sums[i].time;
        if (leaf->kind == FUNCTION_NAMED)
            review->named_samples += sums[i].samples;
        else if (leaf->kind == FUNCTION_NAMELESS || leaf->kind == FUNCTION_UNRESOLVED)
            review->modules.items[leaf->module].unnamed_time += sums[i].time;
    }
}

static void tally_stuck_samples(struct review *review, const struct sample_totals *totals)
{
    const struct profile *profile = review->profile;
    AUTO_FREE uint64_t *samples = allocate(profile->nodes.count, sizeof *samples);
    for (size_t i = profile->nodes.count; i-- > FIRST_NODE;) {
        const struct profile_node *node = &profile->nodes.items[i];
        samples[node->parent] += samples[i] += totals->samples[i];
        if (node->parent == STACK_NO_RULE || node->parent == STACK_BAD_FRAME)
            review->modules.items[function_at(profile, node->location)->module].stuck_samples +=
                samples[i] * profile->run.tick_count / MAX(profile->run.sample_count, 1);
    }
}

static void tally(struct review *review)
{
    const struct profile *profile = review->profile;
    struct module_tally *modules = vector_extend(&review->modules, profile->modules.count);
    for (uint32_t i = 0; i < profile->modules.count; i++)
        modules[i].module = i;
    CLEANUP(sample_totals_deinit) struct sample_totals totals;
    sample_totals_init(&totals, profile, false);
    tally_times(review, &totals);
    const uint64_t *ends = profile->run.samples_by_end;
    if (ends[STACK_NO_RULE] || ends[STACK_BAD_FRAME])
        tally_stuck_samples(review, &totals);
}

static const char *collect_at(struct review *review, double factor)
{
    const struct run_facts *facts = &review->profile->facts;
    double milliseconds = (double)facts->interval * factor / (double)MILLISECOND;
    milliseconds = MIN(MAX(milliseconds, 0.01), 1000);
    return collect_with(review, SAY(review, "sampling-interval=%g%s", milliseconds,
                                    is_in_process(review) ? " --knob sampling-mode=sw" : ""));
}

static void review_status(struct review *review)
{
    const struct profile *profile = review->profile;
    const struct profile_run *run = &profile->run;
    review_job(review->verdict, profile, review->result);
    if (profile->status == RUN_INTERRUPTED && !profile->parts.count)
        add_shortfall(
            review,
            SAY(review, "The collection was interrupted after %.1f s.",
                to_seconds(run->cut_time + run->progress.time)),
            "The collector was killed or could no longer write, or this copy was cut short. All "
            "that "
            "it wrote is here.",
            "To get the whole run, raise the job's limits, or end it with SIGTERM and not "
            "SIGKILL.");
    if (profile->status == RUN_RUNNING)
        add_shortfall(
            review,
            SAY(review, "The collection is still running; this is its first %.1f s.",
                to_seconds(run->progress.time)),
            "The result grows every second.",
            SAY(review, "Read it again later: dwell report summary -r %s", review->result));
    if (run->damaged_bytes)
        add_shortfall(
            review,
            SAY(review, "%" PRIu64 " bytes of the recording are damaged.", run->damaged_bytes),
            "They fail their checksum, or make no sense. The rest is used; their time is under "
            "[lost].",
            "If this is a copy, copy the result again.");
    if (run->names_were_damaged)
        add_shortfall(review, "The stored names were damaged.",
                      "They were looked up again in the files at hand.",
                      "If any are missing and this is a copy, copy the result again.");
    if (run->has_end && run->end.how == PROGRAM_RAN_ON && run->end.code)
        add_shortfall(review,
                      SAY(review,
                          "A signal ended the collection after %.1f s, and the program ran on.",
                          to_seconds(run->progress.time)),
                      "SIGINT and SIGTERM end a collection, even if the program handles them.",
                      "For a program that takes Ctrl-C as input, attach from another terminal with "
                      "--target-pid.");
    if (run->has_end && run->end.how <= PROGRAM_KILLED && run->end.processes_left)
        add_shortfall(review,
                      SAY(review, "%" PRIu64 " of the program's processes ran on, unrecorded.",
                          run->end.processes_left),
                      "The collection ends when the program that Dwell started does.",
                      "Keep the program in the foreground, or end its script with: wait");
    if (run->has_end && !profile->has_own_samples && takes_only_samples(review) &&
        review->total_time < FEWEST_USEFUL_SAMPLES * profile->facts.interval)
        add_shortfall(
            review,
            SAY(review, "With %" PRIu64 " sample%s, the shares are rough.", run->sample_count,
                plural(run->sample_count)),
            SAY(review, "The program used %.3f s of CPU time.", to_seconds(review->total_time)),
            is_in_process(review) ? "Give it more work."
                                  : SAY(review, "Give it more work, or sample more often: %s",
                                        collect_at(review, 0.1)));
}

static void review_reductions(struct review *review)
{
    const struct profile_run *run = &review->profile->run;
    if (run->cut_time)
        add_shortfall(review,
                      SAY(review,
                          "This is the last %g s of the run; the %.1f s before are left out.",
                          to_seconds(run->progress.time), to_seconds(run->cut_time)),
                      "It was collected with --ring-buffer.", nullptr);
    if (run->progress.stride <= 1 && run->tick_count >= 2 * run->sample_count &&
        run->sample_count && !profile_is_imported(review->profile))
        add_shortfall(review,
                      SAY(review,
                          "Deep stacks were sampled less often: a sample stands for about %" PRIu64
                          ".",
                          run->tick_count / run->sample_count),
                      "That keeps their cost to the program low. Totals are exact, and the error "
                      "bars allow for it.",
                      "For more samples, give the program more work.");
    if (run->progress.stride > 1)
        add_shortfall(
            review,
            SAY(review, "The recording was thinned: a sample stands for about %" PRIu64 ".",
                run->progress.stride),
            SAY(review, "It reached its size limit. Totals are exact%s.",
                run->merged_threads
                    ? SAY(review, "; %" PRIu64 " brief threads are under [merged threads]",
                          run->merged_threads)
                    : ""),
            "For more detail, collect with a higher --data-limit.");
}

/* Calls of the other kinds may spin, or return at once. */
static bool gives_up_the_cpu(uint64_t kind)
{
    return kind == WAIT_MUTEX || kind == WAIT_RWLOCK || kind == WAIT_BARRIER ||
           kind == WAIT_CONDITION || kind == WAIT_SEMAPHORE;
}

static void review_disturbance(struct review *review)
{
    const struct profile *profile = review->profile;
    uint64_t waits = 0;
    series_for (const struct wait_row, row, &profile->series[SERIES_WAITS])
        waits += gives_up_the_cpu(row->kind) ? row->count : 0;
    if (!is_in_process(review) && waits > FEWEST_DISTURBED_WAITS &&
        review->total_time / waits < SHORTEST_CALM_TURN)
        add_shortfall(review,
                      SAY(review,
                          "Threads ran for only %" PRIu64
                          " microseconds between waits, so sampling may have slowed them.",
                          review->total_time / waits / MICROSECOND),
                      "The kernel resets its timer at each switch; in a virtual machine that takes "
                      "microseconds.",
                      SAY(review, "The in-process sampler has no such cost: %s",
                          collect_with(review, "sampling-mode=sw")));
}

static void review_unsampled_time(struct review *review)
{
    const struct profile *profile = review->profile;
    const struct progress_record *progress = &profile->run.progress;
    const uint64_t *times = review->time_by_kind;
    if (progress->lost_samples)
        add_shortfall(review,
                      SAY(review, "%" PRIu64 " samples were lost; their time (%s) is under [lost].",
                          progress->lost_samples, percent_of_time(review, times[FUNCTION_LOST])),
                      "The collector could not empty its buffers in time.",
                      SAY(review, "Sample less often: %s", collect_at(review, 4)));
    if (progress->lost_mappings)
        add_shortfall(review,
                      SAY(review, "%" PRIu64 " process and library events were lost.",
                          progress->lost_mappings),
                      "They came faster than the collector could read. Code that they named may be "
                      "[unknown].",
                      "Allow larger buffers, then collect again: ulimit -l 65536");
    if (progress->lost_wait_events)
        add_shortfall(
            review,
            SAY(review, "%" PRIu64 " waits, switches or marks were lost.",
                progress->lost_wait_events),
            "They came faster than the collector could read. Lost waits count as blocked for "
            "another reason, and lost marks are missing from the counts.",
            "Leave a CPU free for the collector, or mark larger tasks.");
    if (is_notable(review, times[FUNCTION_KERNEL]) && !profile->facts.kernel_sampled)
        add_shortfall(review,
                      SAY(review, "[kernel] (%s) has no functions or callers.",
                          percent_of_time(review, times[FUNCTION_KERNEL])),
                      SAY(review,
                          "Ordinary users may not sample the kernel on that machine, so its time "
                          "is only counted.%s%s",
                          profile->run.job.rank_count
                              ? " MPI Time lacks it, and so is too low where ranks yield the CPU."
                              : "",
                          takes_only_samples(review)
                              ? " --knob sampling-mode=sw charges it to its callers."
                              : ""),
                      "An administrator can allow it: sudo sysctl kernel.perf_event_paranoid=1");
    if (is_notable(review, times[FUNCTION_UNSAMPLED]) && progress->throttles)
        add_shortfall(
            review,
            SAY(review, "[unsampled] has %s.", percent_of_time(review, times[FUNCTION_UNSAMPLED])),
            "The kernel throttled the sampling rate.",
            SAY(review, "Sample less often: %s", collect_at(review, 4)));
    else if (is_notable(review, times[FUNCTION_UNSAMPLED]) && is_in_process(review))
        add_shortfall(
            review,
            SAY(review, "[unsampled] has %s.", percent_of_time(review, times[FUNCTION_UNSAMPLED])),
            "It was spent in brief threads, in starting programs, or in programs that the "
            "in-process sampler cannot enter.",
            "Collect with perf events, if they can be allowed: dwell doctor");
    else if (is_notable(review, times[FUNCTION_UNSAMPLED]))
        add_shortfall(
            review,
            SAY(review, "[unsampled] has %s.", percent_of_time(review, times[FUNCTION_UNSAMPLED])),
            "It was spent in threads that ran for less than one sampling interval, or in "
            "set-user-ID "
            "programs, which cannot be sampled.",
            SAY(review, "Sample more often: %s", collect_at(review, 0.1)));
}

void verdict_init(struct verdict *verdict, const struct profile *profile)
{
    *verdict = (struct verdict){.whole_stack_share = 1, .named_share = 1};
    AUTO_BUFFER struct buffer printable = {};
    text_make_printable(&printable, profile->result);
    AUTO_FREE char *quoted = quoted_path(buffer_as_string(&printable));
    struct review review = {.verdict = verdict, .profile = profile, .result = quoted};
    tally(&review);
    if (profile->run.sample_count) {
        verdict->whole_stack_share =
            share_of(profile->run.samples_by_end[STACK_WHOLE], profile->run.tick_count);
        verdict->named_share = share_of(review.named_samples, profile->run.sample_count);
    }
    review_status(&review);
    review_reductions(&review);
    review_disturbance(&review);
    review_events(&review);
    if (!profile->has_own_samples)
        review_unsampled_time(&review);
    if (!profile_is_imported(profile))
        review_stacks(&review);
    size_t first_about_names = verdict->shortfalls.count;
    review_names(&review);
    for (size_t i = first_about_names; i < verdict->shortfalls.count; i++)
        verdict->shortfalls.items[i].is_about_names = true;
    vector_deinit(&review.modules);
}

void verdict_deinit(struct verdict *verdict)
{
    vector_deinit(&verdict->shortfalls);
    arena_deinit(&verdict->strings);
}
