#include "query/job_review.h"

#include <signal.h>

#include "base/clock.h"
#include "base/text.h"

#define MOST_RANGES 12
/* A process is charged for its end, after its events are gone. */
#define LONGEST_EXIT (200 * MILLISECOND)

/* Appends "rank 3", or "ranks 0-2, 7", for ranks in order. A long list is cut short. */
static void spell_ranks(struct buffer *out, const u32_vector *ranks)
{
    buffer_format(out, "rank%s ", plural(ranks->count));
    for (size_t first = 0, ranges = 0, last; first < ranks->count; first = last + 1) {
        if (ranges++ == MOST_RANGES) {
            buffer_format(out, " and %zu more", ranks->count - first);
            return;
        }
        for (last = first;
             last + 1 < ranks->count && ranks->items[last + 1] == ranks->items[last] + 1;)
            last++;
        buffer_format(out, "%s%u", first ? ", " : "", ranks->items[first]);
        if (last > first)
            buffer_format(out, "-%u", ranks->items[last]);
    }
}

/* Takes the ranks. `what` has a %s for them. */
static void add(struct verdict *verdict, u32_vector ranks, const char *what, const char *cause,
                const char *remedy)
{
    AUTO_BUFFER struct buffer list = {};
    spell_ranks(&list, &ranks);
    if (ranks.count)
        vector_push(&verdict->shortfalls,
                    {.what = arena_format(&verdict->strings, what, buffer_as_string(&list)),
                     .cause = cause,
                     .remedy = remedy});
    vector_deinit(&ranks);
}

static u32_vector missing_ranks(const struct profile *profile)
{
    size_t count = profile->run.job.rank_count;
    AUTO_FREE bool *is_there = allocate(count + 1, sizeof *is_there);
    vector_for (part, &profile->parts)
        is_there[MIN(part->rank, count)] = true;
    vector_for (process, &profile->processes)
        is_there[MIN(process->rank, count)] = true;
    u32_vector ranks = {};
    for (uint32_t rank = 0; rank < count; rank++)
        if (!is_there[rank])
            vector_push(&ranks, rank);
    return ranks;
}

static u32_vector ranks_in_state(const struct profile *profile, enum part_state state)
{
    u32_vector ranks = {};
    vector_for (part, &profile->parts)
        if (part->state == state)
            vector_push(&ranks, part->rank);
    return ranks;
}

static void review_killed(struct verdict *verdict, const struct profile *profile)
{
    for (uint32_t signal = 1; signal < NSIG; signal++) {
        u32_vector ranks = {};
        vector_for (part, &profile->parts)
            if (part->state == PART_ENDED && part->how == PROGRAM_KILLED && part->code == signal)
                vector_push(&ranks, part->rank);
        if (ranks.count)
            add(verdict, ranks,
                arena_format(&verdict->strings, "SIG%s killed %%s.",
                             sigabbrev_np((int)signal) ?: "RT"),
                "All the samples up to then are here. When one rank fails, a launcher ends the "
                "others.",
                nullptr);
    }
}

/* The scheduler's totals are of all CPUs, and the events' only of those that had buffers. */
static void review_confinement(struct verdict *verdict, const struct profile *profile)
{
    uint64_t charged = profile->run.end.charged_time;
    uint64_t unseen = subtract_or_zero(charged, profile->run.progress.cpu_time);
    if (unseen > charged / 10 && unseen / profile->parts.count > LONGEST_EXIT &&
        !equal(profile->facts.sampler, SAMPLER_NAME_IN_PROCESS))
        vector_push(&verdict->shortfalls,
                    {.what = arena_format(&verdict->strings,
                                          "%.1f s of the ranks' CPU time could not be sampled.",
                                          to_seconds(unseen)),
                     .cause = "Where locked memory is short, a rank is sampled only on the CPUs "
                              "that the launcher bound it to, and these may have moved.",
                     .remedy = "Raise the limit (ulimit -l), or collect with --knob "
                               "sampling-mode=sw"});
}

static bool is_launcher(const char *command)
{
    AUTO_FREE char *program = string_copy_part(command, strcspn(command, " "));
    const char *name = path_name(program);
    return equal(name, "srun") || starts_with(name, "mpiexec") || starts_with(name, "mpirun");
}

void review_job(struct verdict *verdict, const struct profile *profile, const char *result)
{
    static const char inside[] =
        "Put Dwell after the launcher: mpiexec -n N dwell collect hotspots -- PROGRAM";
    if (!profile->run.job.rank_count && is_launcher(profile->facts.command))
        vector_push(&verdict->shortfalls,
                    {.what = "The launcher was recorded, and none of its ranks.",
                     .cause = "They ran on other hosts, or were started by Slurm's daemon.",
                     .remedy = inside});
    if (!profile->parts.count) {
        add(verdict, missing_ranks(profile), "Nothing was recorded of %s.",
            "Around a launcher, Dwell sees only the ranks that it starts on this host, and none "
            "that ends at once.",
            inside);
        return;
    }
    if (profile->status != RUN_RUNNING)
        add(verdict, missing_ranks(profile), "There is no recording of %s.",
            "Such a rank wrote to another host's disk, ran without Dwell, or never started. The "
            "figures are of the other ranks.",
            arena_format(&verdict->strings,
                         "If the hosts have disks of their own, gather the parts: scp -r "
                         "HOST:FOLDER/. %s",
                         result));
    review_killed(verdict, profile);
    review_confinement(verdict, profile);
    add(verdict, ranks_in_state(profile, PART_INTERRUPTED), "The recording of %s was interrupted.",
        "The collector was killed or could no longer write, or this copy was cut short. All that "
        "it wrote is here.",
        arena_format(&verdict->strings, "For how far each got: dwell report ranks -r %s", result));
    add(verdict, ranks_in_state(profile, PART_UNREADABLE),
        "The recording of %s cannot be read, and is left out.",
        "It is empty, damaged at its start, in a newer format, or not yours to read.",
        "If this is a copy, copy the result again.");
    add(verdict, ranks_in_state(profile, PART_OF_OTHER_JOB),
        "The recording of %s is of another job, and is left out.",
        "The parts of two jobs were copied into one folder.",
        "Gather each job's parts in a folder of its own.");
}
