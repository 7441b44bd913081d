#include "report/job_reports.h"

static void add_clocks(struct summary *summary, const struct profile_job *job)
{
    static const char *const methods[] = {
        [CLOCKS_OF_ONE_HOST] = "one host",
        [CLOCKS_BY_FILE_SYSTEM] = "by the file system's clock",
        [CLOCKS_SYNCHRONIZED] = "by the hosts' time service",
        [CLOCKS_UNCHECKED] = "none: the hosts' clocks are taken as they are",
        [CLOCKS_BY_LAUNCH] = "by the ranks' starts, since the hosts' clocks disagree",
    };
    bool is_shown = job->alignment != CLOCKS_OF_ONE_HOST;
    summary_add(summary, 1, is_shown ? "Clock Alignment" : nullptr, "clock_alignment",
                text_value(methods[MIN(job->alignment, CLOCKS_BY_LAUNCH)]));
    summary_add(summary, 2, is_shown ? "Uncertainty" : nullptr, "clock_uncertainty_seconds",
                job->alignment >= CLOCKS_UNCHECKED ? UNKNOWN_VALUE : time_value(job->clock_error));
}

void add_job_metrics(struct summary *summary, const struct view *view)
{
    const struct profile_job *job = &view->profile->run.job;
    if (job->rank_count < 2 && !view->profile->parts.count)
        return;
    AUTO_VECTOR u32_vector ranks = shown_ranks(view);
    AUTO_VECTOR struct rank_times times = sum_uses_by_rank(view);
    AUTO_FREE struct spread *uses = spread_over_ranks(view, &times, USE_COUNT);
    uint64_t among_threads = 0;
    bool is_hybrid = false;
    vector_for (each, &times) {
        is_hybrid |= each->class == USE_WORK && each->threads > 1;
        among_threads += each->class == USE_WORK ? thread_imbalance(each) : 0;
    }

    summary_add(summary, 0, "MPI Job", nullptr, BLANK_VALUE);
    summary_add(summary, 1, "Ranks", "ranks", count_value(job->rank_count));
    summary_add(summary, 2, ranks.count < job->rank_count ? "In These Figures" : nullptr,
                "ranks_shown", count_value(ranks.count));
    summary_add(summary, 1, "Hosts", "hosts", count_value(MAX(job->host_count, 1)));
    add_clocks(summary, job);
    summary_add(summary, 1, "MPI Time", "mpi_seconds",
                time_value(uses[USE_MPI_WAIT].total + uses[USE_MPI_OTHER].total));
    summary_add(summary, 2, "MPI Busy Wait Time", "mpi_busy_wait_seconds",
                time_value(uses[USE_MPI_WAIT].total));
    summary_add(summary, 1, "Imbalance", "imbalance_share",
                spread_cell(&uses[USE_WORK], SPREAD_IMBALANCE));
    summary_add(summary, 2, "Mean Work Time", "mean_work_seconds", time_value(uses[USE_WORK].mean));
    summary_add(summary, 2, "Maximum Work Time", "maximum_work_seconds",
                time_value(uses[USE_WORK].most));
    summary_add(summary, 2, "Slowest Rank", "slowest_rank",
                spread_cell(&uses[USE_WORK], SPREAD_SLOWEST_RANK));
    summary_add(summary, 2, "Potential Gain", "potential_gain_seconds",
                time_value(uses[USE_WORK].gain));
    summary_add(summary, 1, is_hybrid ? "Mean Thread Imbalance" : nullptr,
                "thread_imbalance_seconds", time_value(among_threads / MAX(ranks.count, 1)));
}
