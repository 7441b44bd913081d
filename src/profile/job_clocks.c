#include "profile/job_clocks.h"

#include "base/clock.h"
#include "base/intern.h"
#include "base/text.h"

/* Unchecked clocks that put the hosts' launches further apart than this are taken to be wrong. */
#define LONGEST_LAUNCH (2 * SECOND)

struct host {
    const struct run_facts *best; /* the rank with the best comparison to the shared clock */
    uint64_t first_start, own_error;
    uint64_t correction; /* modulo 2^64 */
};

typedef VECTOR(struct host) host_vector;

static uint64_t magnitude(uint64_t difference)
{
    return MIN(difference, -difference);
}

static uint64_t shared_offset(const struct host *host)
{
    return host->best->shared_start_date - host->best->start_date;
}

/* The errors of two hosts add up. UINT64_MAX if any is unknown. */
static uint64_t error_of_own_clocks(const host_vector *hosts)
{
    uint64_t worst = 0;
    vector_for (host, hosts)
        worst = MAX(worst, host->own_error ? 2 * host->own_error : UINT64_MAX);
    return worst;
}

/* A difference that the comparison cannot tell from none is left alone, and counts as error. */
static uint64_t align_by_file_system(host_vector *hosts)
{
    const struct host *first = hosts->items;
    vector_for (host, hosts)
        if (!host->best->shared_clock_error || !*host->best->shared_clock ||
            !equal(host->best->shared_clock, first->best->shared_clock))
            return UINT64_MAX;
    uint64_t worst = 0, next_worst = 0;
    vector_for (host, hosts) {
        uint64_t difference = shared_offset(host) - shared_offset(first);
        uint64_t error = host->best->shared_clock_error;
        if (magnitude(difference) > error + first->best->shared_clock_error)
            host->correction = difference;
        else
            error += magnitude(difference);
        next_worst = MAX(next_worst, MIN(worst, error));
        worst = MAX(worst, error);
    }
    return worst + next_worst;
}

static enum clock_alignment align_by_launch(host_vector *hosts)
{
    enum clock_alignment alignment = CLOCKS_UNCHECKED;
    vector_for (host, hosts) {
        uint64_t difference = hosts->items[0].first_start - host->first_start;
        if (magnitude(difference) > LONGEST_LAUNCH) {
            host->correction = difference;
            alignment = CLOCKS_BY_LAUNCH;
        }
    }
    return alignment;
}

static void choose_corrections(host_vector *hosts, struct profile_job *description)
{
    uint64_t own_error = error_of_own_clocks(hosts), shared_error = align_by_file_system(hosts);
    /* A measurement outweighs a host's belief that its clock is right. */
    bool is_corrected = false;
    vector_for (host, hosts)
        is_corrected |= host->correction != 0;
    if (is_corrected || shared_error < own_error) {
        description->alignment = CLOCKS_BY_FILE_SYSTEM;
        description->clock_error = shared_error;
    } else if (own_error != UINT64_MAX) {
        description->alignment = CLOCKS_SYNCHRONIZED;
        description->clock_error = own_error;
    } else {
        description->alignment = align_by_launch(hosts);
    }
}

void align_clocks(struct job *job)
{
    CLEANUP(intern_table_deinit) struct intern_table names = {};
    AUTO_VECTOR host_vector hosts = {};
    vector_reserve(&hosts, job->parts.count);
    vector_for (part, &job->parts) {
        const struct run_facts *facts = &part->facts;
        uint32_t id = intern_string(&names, facts->host);
        if (id == hosts.count)
            vector_push(&hosts, {facts, facts->start_date, facts->own_clock_error, 0});
        struct host *host = &hosts.items[id];
        host->first_start = MIN(host->first_start, facts->start_date);
        if (facts->shared_clock_error - 1 < host->best->shared_clock_error - 1)
            host->best = facts;
    }
    job->description.host_count = hosts.count;
    if (hosts.count > 1)
        choose_corrections(&hosts, &job->description);

    job->start_date = UINT64_MAX;
    vector_for (host, &hosts) {
        job->start_date = MIN(job->start_date, host->first_start + host->correction);
        job->cpu_count += host->best->cpu_count;
    }
    vector_for (part, &job->parts)
        part->delay = part->facts.start_date - job->start_date +
                      hosts.items[intern_string(&names, part->facts.host)].correction;
}
