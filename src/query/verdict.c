#include "query/verdict.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "profile/events.h"
#include "query/event_review.h"
#include "query/job_review.h"
#include "query/value.h"

/* Smaller shortfalls show in the figures, and get no paragraph. */
#define NOTABLE_SHARE 0.01
#define NOTABLE_STACK_SHARE 0.001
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

static void add(struct review *review, const char *what, const char *cause, const char *remedy)
{
    vector_push(&review->verdict->shortfalls, {what, cause, remedy, false});
}

static const struct profile_function *leaf_of(const struct profile *profile, size_t node)
{
    uint32_t frame = profile->locations.items[profile->nodes.items[node].location].frame;
    return &profile->functions.items[profile->frames.items[frame].function];
}

static void tally(struct review *review)
{
    const struct profile *profile = review->profile;
    AUTO_FREE struct {
        uint64_t time, samples;
    } *sums = allocate(profile->nodes.count, sizeof *sums);
    CLEANUP(sample_totals_deinit) struct sample_totals totals;
    sample_totals_init(&totals, profile, false);
    for (size_t i = 0; i < profile->nodes.count; i++) {
        sums[i].time = totals.times[i];
        sums[i].samples = totals.samples[i];
    }
    struct module_tally *modules = vector_extend(&review->modules, profile->modules.count);
    for (uint32_t i = 0; i < profile->modules.count; i++)
        modules[i].module = i;
    for (size_t i = 1; i < profile->nodes.count; i++) {
        const struct profile_function *leaf = sums[i].time ? leaf_of(profile, i) : NULL;
        if (!leaf)
            continue;
        review->total_time += sums[i].time;
        review->time_by_kind[leaf->kind] += sums[i].time;
        review->modules.items[leaf->module].time += sums[i].time;
        if (leaf->kind == FUNCTION_NAMED)
            review->named_samples += sums[i].samples;
        else if (leaf->kind == FUNCTION_NAMELESS || leaf->kind == FUNCTION_UNRESOLVED)
            review->modules.items[leaf->module].unnamed_time += sums[i].time;
    }
    for (size_t i = profile->nodes.count; i-- > FIRST_NODE;) {
        uint32_t parent = profile->nodes.items[i].parent;
        sums[parent].samples += sums[i].samples;
        if (parent == STACK_NO_RULE || parent == STACK_BAD_FRAME)
            review->modules.items[leaf_of(profile, i)->module].stuck_samples +=
                sums[i].samples * profile->run.tick_count / MAX(profile->run.sample_count, 1);
    }
}

static bool is_in_process(const struct review *review)
{
    return equal(review->profile->facts.sampler, SAMPLER_NAME_IN_PROCESS);
}

static const char *collect_with(struct review *review, const char *knob)
{
    const struct run_facts *facts = &review->profile->facts;
    return SAY(review, "dwell collect %s --knob %s -- %s", facts->analysis, knob,
               text_width(facts->command) <= 40 ? facts->command : "PROGRAM");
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
        add(review,
            SAY(review, "The collection was interrupted after %.1f s.",
                to_seconds(run->progress.time)),
            "The collector was killed or could no longer write, or this copy was cut short. All "
            "that "
            "it wrote is here.",
            "To get the whole run, raise the job's limits, or end it with SIGTERM and not "
            "SIGKILL.");
    if (profile->status == RUN_RUNNING)
        add(review,
            SAY(review, "The collection is still running; this is its first %.1f s.",
                to_seconds(run->progress.time)),
            "The result grows every second.",
            SAY(review, "Read it again later: dwell report summary -r %s", review->result));
    if (run->damaged_bytes)
        add(review,
            SAY(review, "%" PRIu64 " bytes of the recording are damaged.", run->damaged_bytes),
            "They fail their checksum. The rest is used; their time is under [lost].",
            "If this is a copy, copy the result again.");
    if (run->names_were_damaged)
        add(review, "The stored names were damaged.",
            "They were looked up again in the files at hand.",
            "If any are missing and this is a copy, copy the result again.");
    if (run->has_end && run->end.how == PROGRAM_RAN_ON && run->end.code)
        add(review,
            SAY(review, "A signal ended the collection after %.1f s, and the program ran on.",
                to_seconds(run->progress.time)),
            "SIGINT and SIGTERM end a collection, even if the program handles them.",
            "For a program that takes Ctrl-C as input, attach from another terminal with "
            "--target-pid.");
    if (run->has_end && run->end.how <= PROGRAM_KILLED && run->end.processes_left)
        add(review,
            SAY(review, "%" PRIu64 " of the program's processes ran on, unrecorded.",
                run->end.processes_left),
            "The collection ends when the program that Dwell started does.",
            "Keep the program in the foreground, or end its script with: wait");
    if (run->has_end && !profile->has_own_samples &&
        review->total_time < FEWEST_USEFUL_SAMPLES * profile->facts.interval)
        add(review,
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
        add(review,
            SAY(review, "This is the last %g s of the run; the %.1f s before are left out.",
                to_seconds(run->progress.time), to_seconds(run->cut_time)),
            "It was collected with --ring-buffer.", NULL);
    if (run->progress.stride > 1)
        add(review,
            SAY(review, "The recording was thinned: a sample stands for about %" PRIu64 ".",
                run->progress.stride),
            SAY(review, "It reached its size limit. Totals are exact%s.",
                run->merged_threads
                    ? SAY(review, "; %" PRIu64 " brief threads are under [merged threads]",
                          run->merged_threads)
                    : ""),
            "For more detail, collect with a higher --data-limit.");
}

static const char *percent_of_time(struct review *review, uint64_t time)
{
    return SAY(review, "%.1f%% of %s", 100 * share_of(time, review->total_time),
               review->profile->measure ?: "CPU time");
}

static bool is_notable(const struct review *review, uint64_t time)
{
    return share_of(time, review->total_time) >= NOTABLE_SHARE &&
           time >= 3 * review->profile->facts.interval;
}

static void review_unsampled_time(struct review *review)
{
    const struct profile *profile = review->profile;
    const struct progress_record *progress = &profile->run.progress;
    const uint64_t *times = review->time_by_kind;
    if (progress->lost_samples)
        add(review,
            SAY(review, "%" PRIu64 " samples were lost; their time (%s) is under [lost].",
                progress->lost_samples, percent_of_time(review, times[FUNCTION_LOST])),
            "The collector could not empty its buffers in time.",
            SAY(review, "Sample less often: %s", collect_at(review, 4)));
    if (progress->lost_mappings)
        add(review,
            SAY(review, "%" PRIu64 " process and library events were lost.",
                progress->lost_mappings),
            "They came faster than the collector could read. Code that they named may be "
            "[unknown].",
            "Allow larger buffers, then collect again: ulimit -l 65536");
    if (progress->lost_wait_events)
        add(review,
            SAY(review, "%" PRIu64 " waits, switches or marks were lost.",
                progress->lost_wait_events),
            "They came faster than the collector could read. Lost waits count as blocked for "
            "another reason, and lost marks are missing from the counts.",
            "Leave a CPU free for the collector, or mark larger tasks.");
    if (is_notable(review, times[FUNCTION_KERNEL]) && !profile->facts.kernel_sampled)
        add(review,
            SAY(review, "[kernel] (%s) has no functions or callers.",
                percent_of_time(review, times[FUNCTION_KERNEL])),
            "Ordinary users may not sample the kernel on that machine, so its time is only "
            "counted.",
            "An administrator can allow it: sudo sysctl kernel.perf_event_paranoid=1");
    if (is_notable(review, times[FUNCTION_UNSAMPLED]) && progress->throttles)
        add(review,
            SAY(review, "[unsampled] has %s.", percent_of_time(review, times[FUNCTION_UNSAMPLED])),
            "The kernel throttled the sampling rate.",
            SAY(review, "Sample less often: %s", collect_at(review, 4)));
    else if (is_notable(review, times[FUNCTION_UNSAMPLED]) && is_in_process(review))
        add(review,
            SAY(review, "[unsampled] has %s.", percent_of_time(review, times[FUNCTION_UNSAMPLED])),
            "It was spent in brief threads, in starting programs, or in programs that the "
            "in-process sampler cannot enter.",
            "Collect with perf events, if they can be allowed: dwell doctor");
    else if (is_notable(review, times[FUNCTION_UNSAMPLED]))
        add(review,
            SAY(review, "[unsampled] has %s.", percent_of_time(review, times[FUNCTION_UNSAMPLED])),
            "It was spent in threads that ran for less than one sampling interval, or in "
            "set-user-ID "
            "programs, which cannot be sampled.",
            SAY(review, "Sample more often: %s", collect_at(review, 0.1)));
}

static int by_stuck_samples(const void *a, const void *b)
{
    return COMPARE(((const struct module_tally *)b)->stuck_samples,
                   ((const struct module_tally *)a)->stuck_samples);
}

static const char *truncated_share(struct review *review, uint64_t samples)
{
    double share = share_of(samples, review->profile->run.tick_count);
    if (share < NOTABLE_STACK_SHARE || samples < 3)
        return NULL;
    return SAY(review, "%.1f%% of stacks start at [truncated]", 100 * share);
}

static void review_stuck_module(struct review *review, const struct module_tally *tally,
                                const char *share)
{
    const struct profile *profile = review->profile;
    const struct profile_module *module = &profile->modules.items[tally->module];
    const char *what = SAY(review, "%s in %s.", share, profile_text(profile, module->name));
    if (module->trouble)
        add(review, what,
            SAY(review, "The collector could not read %s: %s.", profile_text(profile, module->path),
                profile_text(profile, module->trouble)),
            "Keep the file readable and in place while the program starts, and collect again.");
    else if (module->kind == MODULE_GENERATED)
        add(review, what, "That code was made at run time, and keeps no frame pointers.",
            "Have the runtime keep them (Java: -XX:+PreserveFramePointer), and collect again.");
    else if (module->kind == MODULE_UNKNOWN)
        add(review, what, "The samples fell outside every known mapping.", NULL);
    else
        add(review, what, "That code has no usable unwind tables, or is 32-bit.",
            "Build it for 64 bits with -fasynchronous-unwind-tables; give assembly .cfi "
            "directives.");
}

static const char *remedy_for_cut(struct review *review)
{
    if (is_in_process(review))
        return NULL;
    return SAY(
        review,
        "Dwell follows deep stacks, a few samples after they appear, in a dynamically linked "
        "program that it starts on Linux 5.13 or later. Otherwise, or for brief bursts: %s",
        collect_with(review, "sampling-mode=sw"));
}

static void review_stacks(struct review *review)
{
    const struct profile *profile = review->profile;
    const uint64_t *ends = profile->run.samples_by_end;
    const char *share = truncated_share(review, ends[STACK_CUT_AT_SIZE]);
    if (share)
        add(review, SAY(review, "%s: they are too deep.", share),
            SAY(review,
                "Only the innermost %" PRIu64 " KB of a stack is copied. Self times are right.",
                (profile->facts.stack_copy_size + KIB / 2) / KIB),
            remedy_for_cut(review));
    if ((share = truncated_share(review, ends[STACK_CUT_AT_GAP])))
        add(review, SAY(review, "%s: their copy ended early.", share),
            "The kernel stops copying at a stack page that was never touched. Self times are "
            "right.",
            remedy_for_cut(review));
    if ((share = truncated_share(review, ends[STACK_SWITCHED])))
        add(review, SAY(review, "%s: their callers are on another stack.", share),
            "Handlers on a sigaltstack, and Go's runtime, switch stacks; the kernel copies only "
            "one. Self times are right.",
            NULL);
    vector_sort(&review->modules, by_stuck_samples);
    for (size_t i = 0; i < MIN(review->modules.count, MOST_MODULES_NAMED); i++)
        if ((share = truncated_share(review, review->modules.items[i].stuck_samples)))
            review_stuck_module(review, &review->modules.items[i], share);
}

static int by_unnamed_time(const void *a, const void *b)
{
    const struct module_tally *left = a, *right = b;
    return COMPARE(right->unnamed_time, left->unnamed_time) ?: COMPARE(right->time, left->time);
}

static const char *wrong_build_of(struct review *review, const struct profile_module *module)
{
    const struct profile *profile = review->profile;
    for (uint32_t i = 0; i < module->note_count; i++) {
        const struct profile_note *note = &profile->notes.items[module->first_note + i];
        if (note->is_wrong_build)
            return SAY(review, "%s %s.", profile_text(profile, note->place),
                       profile_text(profile, note->outcome));
    }
    return NULL;
}

static void review_unnamed_file(struct review *review, const struct profile_module *module,
                                const char *what)
{
    const char *path = profile_text(review->profile, module->path);
    const char *wrong_build = wrong_build_of(review, module);
    const char *command = SAY(review, "dwell finalize -r %s", review->result);
    if (!module->identity)
        add(review, what,
            SAY(review,
                "The collector could not read %s (%s), and it has no build ID to find it by.", path,
                profile_text(review->profile, module->trouble)),
            "Keep the file readable and in place while the program starts, and collect again.");
    else if (module->best_source == NAMES_NONE || wrong_build)
        add(review, what, wrong_build ?: SAY(review, "%s was not found.", path),
            SAY(review, "Give the folder that holds the right one: %s --search-dir DIR", command));
    else if (module->best_source == NAMES_FROM_BOUNDS &&
             (starts_with(path, "/usr/") || starts_with(path, "/lib")))
        add(review, what, SAY(review, "%s is stripped, and its debug file is not installed.", path),
            SAY(review, "Install its debug package and run %s, or download it: %s --debuginfod",
                command, command));
    else if (module->best_source == NAMES_FROM_BOUNDS)
        add(review, what, SAY(review, "%s is stripped, and no debug file was found.", path),
            SAY(review, "Give the folder with the unstripped build: %s --search-dir DIR", command));
    else
        add(review, what, "Its symbol table leaves those functions out.",
            "Link it without -s or --discard-all, and collect again.");
}

static void review_unnamed(struct review *review, const struct module_tally *tally)
{
    const struct profile_module *module = &review->profile->modules.items[tally->module];
    const char *what =
        SAY(review, "%s has no function names for %s.", profile_text(review->profile, module->name),
            percent_of_time(review, tally->unnamed_time));
    if (review_imported_module(review->verdict, review->profile, module, what))
        return;
    if (module->kind == MODULE_FILE)
        review_unnamed_file(review, module, what);
    else if (module->kind == MODULE_KERNEL)
        add(review, what, "/proc/kallsyms hid the kernel's addresses from the collector.",
            "An administrator can show them: sudo sysctl kernel.kptr_restrict=0");
    else if (module->kind == MODULE_GENERATED)
        add(review, what, "The runtime that made the code wrote no perf map or jitdump file.",
            "Ask it to: node --perf-prof, java -XX:+UnlockDiagnosticVMOptions "
            "-XX:+DumpPerfMapAtExit");
    else if (module->kind == MODULE_VDSO)
        add(review, what, "The kernel strips its vDSO; its callers say what it was doing.", NULL);
}

static void review_names(struct review *review)
{
    const struct profile *profile = review->profile;
    vector_sort(&review->modules, by_unnamed_time);
    size_t limit = review->verdict->shortfalls.count + MOST_MODULES_NAMED;
    vector_for (tally, &review->modules) {
        const struct profile_module *module = &profile->modules.items[tally->module];
        const char *name = profile_text(profile, module->name);
        const char *command = SAY(review, "dwell finalize -r %s --search-dir DIR", review->result);
        if (review->verdict->shortfalls.count >= limit || !is_notable(review, tally->time))
            continue;
        if (is_notable(review, tally->unnamed_time))
            review_unnamed(review, tally);
        else if (module->missing_part)
            add(review,
                SAY(review, "%s (%s) lacks its inlined calls.", name,
                    percent_of_time(review, tally->time)),
                SAY(review, "Part of its debug information is in %s, which was not found.",
                    profile_text(profile, module->missing_part)),
                SAY(review, "Give the folder that holds it: %s", command));
        else if (module->kind == MODULE_FILE && module->best_source == NAMES_FROM_SYMBOLS)
            add(review,
                SAY(review, "%s (%s) has no source lines or inlined calls.", name,
                    percent_of_time(review, tally->time)),
                wrong_build_of(review, module) ?: "It has no debug information.",
                SAY(review, "Build it with -g, or give its debug file's folder: %s", command));
    }
}

void verdict_init(struct verdict *verdict, const struct profile *profile)
{
    *verdict = (struct verdict){.whole_stack_share = 1, .named_share = 1};
    AUTO_BUFFER struct buffer printable = {0};
    AUTO_BUFFER struct buffer quoted = {0};
    text_make_printable(&printable, profile->result);
    shell_quote(&quoted, buffer_as_string(&printable));
    struct review review = {
        .verdict = verdict, .profile = profile, .result = buffer_as_string(&quoted)};
    tally(&review);
    if (profile->run.sample_count) {
        verdict->whole_stack_share =
            share_of(profile->run.samples_by_end[STACK_WHOLE], profile->run.tick_count);
        verdict->named_share = share_of(review.named_samples, profile->run.sample_count);
    }
    review_status(&review);
    review_reductions(&review);
    review_events(verdict, profile);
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
