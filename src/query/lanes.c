#include "query/lanes.h"

#include "base/clock.h"
#include "base/parallel.h"
#include "query/sample_sums.h"

#define MOST_GRID_BINS 2048
#define MOST_GRID_CELLS (2 * MIB)
/* With fewer samples than this in a cell, the samples themselves are as quick. */
#define SAMPLES_PER_CELL 4
#define LEAST_BINS 256

struct scan {
    const struct lane_grid *grid;
    const uint32_t *lane_of_thread;
    size_t lane_count, shares;
    struct time_bins bins;
    struct lane_cell *cells;
};

/* Each share has bins of its own. Like a report's, the run's last bin takes anything later. */
static void scan_share(void *context, size_t share)
{
    const struct scan scan = *(const struct scan *)context;
    const struct view *view = scan.grid->view;
    const struct profile *profile = view->profile;
    const uint8_t *activities = scan.grid->activity_of_node;
    uint64_t unit = profile->run.time_unit;
    uint64_t start = scan.bins.start / unit, width = scan.bins.width / unit;
    uint64_t first = start + width * (scan.bins.count * share / scan.shares);
    uint64_t end = start + width * (scan.bins.count * (share + 1) / scan.shares);
    if (share + 1 == scan.shares && end * unit >= profile->run.progress.time)
        end = UINT64_MAX;
    uint64_t bin_start = UINT64_MAX / 2;
    struct lane_cell *restrict row = NULL;
    for (size_t block = 0; first < MIN(end, UINT32_MAX) && block < sample_block_count(view);
         block++) {
        struct sample_range range =
            samples_of_block(view, block, (uint32_t)first, (uint32_t)MIN(end - 1, UINT32_MAX));
        for (size_t i = range.first; i < range.end; i++) {
            uint64_t time = profile->sample_times.items[i];
            if (!row || time - bin_start >= width) {
                if (time < first || time >= end)
                    continue;
                uint64_t bin = MIN((time - start) / width, scan.bins.count - 1);
                bin_start = start + bin * width;
                row = scan.cells + bin * scan.lane_count;
            }
            uint32_t lane = scan.lane_of_thread[profile->sample_threads.items[i]];
            uint8_t activity = activities[profile->sample_nodes.items[i]];
            if (lane != NONE)
                row[lane].by_activity[activity % ACTIVITY_COUNT] +=
                    view_sample_weight(view, i) * (uint64_t)(activity < ACTIVITY_COUNT);
        }
    }
}

static struct lane_cell *scan_samples(const struct lane_grid *grid, const uint32_t *lane_of_thread,
                                      size_t lane_count, struct time_bins bins)
{
    struct scan scan = {grid,       lane_of_thread,
                        lane_count, view_sample_shares(grid->view, 0),
                        bins,       allocate(bins.count * lane_count, sizeof *scan.cells)};
    parallel_for(scan.shares, scan_share, &scan);
    return scan.cells;
}

static uint64_t divide_up(uint64_t amount, uint64_t parts)
{
    return (amount + parts - 1) / parts;
}

/* Bins whose edges are multiples of `step`. */
static struct time_bins bins_in_steps(uint64_t begin, uint64_t end, uint64_t most, uint64_t step)
{
    uint64_t start = begin / step * step, length = MAX(subtract_or_zero(end, start), 1);
    uint64_t width = divide_up(length, most * step) * step;
    return (struct time_bins){start, width, (uint32_t)divide_up(length, width)};
}

/* A bin that held a part of a sampling interval would show stripes that the program never made. */
static uint64_t finest_step(const struct profile *profile)
{
    uint64_t unit = profile->run.time_unit;
    return MAX(MIN(profile->facts.interval, SECOND) / unit, 1) * unit;
}

void lane_grid_init(struct lane_grid *grid, const struct view *view)
{
    const struct profile *profile = view->profile;
    size_t threads = profile->threads.count;
    size_t cells = MIN(profile->sample_nodes.count / SAMPLES_PER_CELL, MOST_GRID_CELLS);
    *grid = (struct lane_grid){
        .view = view,
        .activity_of_node = allocate(profile->nodes.count, 1),
        .bins = bins_in_steps(0, profile->run.progress.time,
                              MIN(cells / threads + 1, MOST_GRID_BINS), finest_step(profile)),
        .thread_times = allocate(threads, sizeof *grid->thread_times),
    };
    AUTO_FREE uint8_t *activities = classify_stacks(view);
    for (size_t i = 0; i < profile->nodes.count; i++)
        grid->activity_of_node[i] =
            view->stack_of_node[i] == NONE ? ACTIVITY_COUNT : activities[view->stack_of_node[i]];
    AUTO_FREE uint32_t *own_lanes = allocate(threads, sizeof *own_lanes);
    for (uint32_t i = 0; i < threads; i++)
        own_lanes[i] = i;
    grid->cells = scan_samples(grid, own_lanes, threads, grid->bins);
    for (size_t bin = 0; bin < grid->bins.count; bin++)
        for (size_t i = 0; i < threads; i++)
            for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
                grid->thread_times[i] += grid->cells[bin * threads + i].by_activity[activity];
}

void lane_grid_deinit(struct lane_grid *grid)
{
    free(grid->activity_of_node);
    free(grid->cells);
    free(grid->thread_times);
    *grid = (struct lane_grid){0};
}

struct time_bins lane_bins(const struct lane_grid *grid, uint64_t begin, uint64_t end,
                           uint32_t most)
{
    bool fits_grid = subtract_or_zero(end, begin) / grid->bins.width >= MIN(most, LEAST_BINS);
    return bins_in_steps(begin, end, most,
                         fits_grid ? grid->bins.width : finest_step(grid->view->profile));
}

struct lane_cell *sum_lanes(const struct lane_grid *grid, const uint32_t *lane_of_thread,
                            size_t lane_count, struct time_bins bins)
{
    uint64_t step = grid->bins.width;
    if (bins.start % step || bins.width % step)
        return scan_samples(grid, lane_of_thread, lane_count, bins);
    struct lane_cell *cells = allocate(bins.count * lane_count, sizeof *cells);
    size_t threads = grid->view->profile->threads.count;
    size_t end = MIN((bins.start + bins.width * bins.count) / step, grid->bins.count);
    for (size_t bin = bins.start / step; bin < end; bin++) {
        struct lane_cell *row = cells + (bin * step - bins.start) / bins.width * lane_count;
        for (size_t i = 0; i < threads; i++)
            for (int activity = 0; activity < ACTIVITY_COUNT && lane_of_thread[i] != NONE;
                 activity++)
                row[lane_of_thread[i]].by_activity[activity] +=
                    grid->cells[bin * threads + i].by_activity[activity];
    }
    return cells;
}
