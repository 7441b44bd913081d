#include "query/lanes.h"

#include "base/clock.h"
#include "base/parallel.h"
#include "query/sample_sums.h"

#define MOST_GRID_BINS 2048
#define MOST_GRID_CELLS (2 * MIB)
/* With fewer samples than this in a cell, the samples themselves are as quick. */
#define SAMPLES_PER_CELL 4
#define LEAST_BINS 256

#define NODES_PER_BYTE 4
#define ALL_TIMES ((uint64_t)UINT32_MAX + 1)

static_assert(ACTIVITY_COUNT < 4, "two bits hold an activity, or none");

/* Its times are in the profile's unit. The last bin takes all up to `end`. */
struct scan {
    const struct lane_grid *grid;
    const uint32_t *lane_of_thread;
    size_t lane_count;
    uint64_t start, width, bin_count, end;
    struct lane_cell *cells;
    size_t shares;
};

/* A loop of its own lets the processor wait for many of these at once. */
static void look_up_activities(const struct lane_grid *grid, struct sample_range range,
                               uint8_t *restrict activities)
{
    const uint32_t *nodes = grid->view->profile->sample_nodes.items + range.first;
    const uint8_t *packed = grid->node_activities;
    for (size_t i = 0; packed && i < range.end - range.first; i++)
        activities[i] = packed[nodes[i] / NODES_PER_BYTE] >> nodes[i] % NODES_PER_BYTE * 2 & 3;
}

/* Each share has bins of its own. */
static void scan_share(void *context, size_t share)
{
    const struct scan scan = *(const struct scan *)context;
    const struct view view = *scan.grid->view;
    const uint32_t *times = view.profile->sample_times.items;
    const uint32_t *threads = view.profile->sample_threads.items;
    uint64_t first = scan.start + scan.width * (scan.bin_count * share / scan.shares);
    uint64_t end = share + 1 == scan.shares
                       ? scan.end
                       : scan.start + scan.width * (scan.bin_count * (share + 1) / scan.shares);
    end = MIN(end, ALL_TIMES);
    uint8_t activities[SAMPLES_PER_BLOCK] = {};
    uint64_t bin_start = 0, bin_width = 0;
    struct lane_cell *restrict row = scan.cells;
    for (size_t block = 0; first < end && block < view.totals.block_count; block++) {
        struct sample_range range =
            samples_of_block(&view, block, (uint32_t)first, (uint32_t)(end - 1));
        look_up_activities(scan.grid, range, activities);
        struct sample_block span = view.totals.blocks[block];
        bool is_in_bin =
            span.earliest - bin_start < bin_width && span.latest - bin_start < bin_width;
        for (size_t i = range.first; i < range.end; i++) {
            if (!is_in_bin && times[i] - bin_start >= bin_width) {
                if (times[i] < first || times[i] >= end)
                    continue;
                uint64_t bin = MIN((times[i] - scan.start) / scan.width, scan.bin_count - 1);
                bin_start = scan.start + bin * scan.width;
                bin_width = MIN(scan.width, end - bin_start);
                row = scan.cells + bin * scan.lane_count;
            }
            uint32_t lane = scan.lane_of_thread[threads[i]];
            uint8_t activity = activities[i - range.first];
            bool is_shown = activity < ACTIVITY_COUNT;
            if (lane != NONE)
                row[lane].by_activity[activity * is_shown] +=
                    view_sample_weight(&view, i) * (uint64_t)is_shown;
        }
    }
}

/* Like a report's, the run's last bin takes anything later. */
static struct lane_cell *scan_samples(const struct lane_grid *grid, const uint32_t *lane_of_thread,
                                      size_t lane_count, struct time_bins bins)
{
    const struct profile_run *run = &grid->view->profile->run;
    uint64_t unit = run->time_unit, end = bins.start + bins.width * bins.count;
    struct scan scan = {grid,
                        lane_of_thread,
                        lane_count,
                        bins.start / unit,
                        bins.width / unit,
                        bins.count,
                        end < run->progress.time ? end / unit : ALL_TIMES,
                        allocate(bins.count * lane_count, sizeof *scan.cells),
                        view_sample_shares(grid->view, 0)};
    parallel_for(scan.shares, scan_share, &scan);
    return scan.cells;
}

static uint8_t *pack_activities(const struct view *view)
{
    size_t count = view->profile->nodes.count;
    AUTO_FREE uint8_t *packed = allocate(count / NODES_PER_BYTE + 1, 1);
    const uint8_t *activities = view->activities;
    bool has_any = false;
    for (size_t i = 0; i < count; i++) {
        uint32_t stack = view->stack_of_node[i];
        unsigned activity = stack == NONE ? ACTIVITY_COUNT : activities[stack];
        packed[i / NODES_PER_BYTE] |= (uint8_t)(activity << i % NODES_PER_BYTE * 2);
        has_any |= activity && view->totals.times[i];
    }
    return has_any ? TAKE(packed) : nullptr;
}

static uint64_t divide_up(uint64_t amount, uint64_t parts)
{
    return (amount + parts - 1) / MAX(parts, 1);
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
    uint64_t interval = profile->measure
                            ? profile->run.progress.time / (profile->run.sample_count + 1)
                            : profile->facts.interval;
    return MAX(MIN(interval, SECOND) / unit, 1) * unit;
}

void lane_grid_init(struct lane_grid *grid, const struct view *view)
{
    const struct profile *profile = view->profile;
    size_t threads = profile->threads.count;
    size_t cells = MIN(profile->sample_nodes.count / SAMPLES_PER_CELL, MOST_GRID_CELLS);
    *grid = (struct lane_grid){
        .view = view,
        .node_activities = pack_activities(view),
        .bins = bins_in_steps(0, profile->run.progress.time,
                              MIN(cells / threads + 1, MOST_GRID_BINS), finest_step(profile)),
        .thread_times = allocate(threads, sizeof *grid->thread_times),
    };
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
    free(grid->node_activities);
    free(grid->cells);
    free(grid->thread_times);
    *grid = (struct lane_grid){};
}

struct time_bins lane_bins(const struct lane_grid *grid, uint64_t begin, uint64_t end,
                           uint32_t most)
{
    bool fits_grid = subtract_or_zero(end, begin) / grid->bins.width >= MIN(most, LEAST_BINS);
    return bins_in_steps(begin, end, most,
                         fits_grid ? grid->bins.width : finest_step(grid->view->profile));
}

static void add_grid_bin(const struct lane_grid *grid, size_t bin, const uint32_t *lane_of_thread,
                         struct lane_cell *restrict row)
{
    size_t threads = grid->view->profile->threads.count;
    for (size_t i = 0; i < threads; i++)
        for (int activity = 0; activity < ACTIVITY_COUNT && lane_of_thread[i] != NONE; activity++)
            row[lane_of_thread[i]].by_activity[activity] +=
                grid->cells[bin * threads + i].by_activity[activity];
}

struct lane_cell *sum_lanes(const struct lane_grid *grid, const uint32_t *lane_of_thread,
                            size_t lane_count, struct time_bins bins)
{
    uint64_t step = grid->bins.width;
    if (bins.start % step || bins.width % step)
        return scan_samples(grid, lane_of_thread, lane_count, bins);
    struct lane_cell *cells = allocate(bins.count * lane_count, sizeof *cells);
    size_t end = MIN((bins.start + bins.width * bins.count) / step, grid->bins.count);
    for (size_t bin = bins.start / step; bin < end; bin++)
        add_grid_bin(grid, bin, lane_of_thread,
                     cells + (bin * step - bins.start) / bins.width * lane_count);
    return cells;
}

struct lane_cell *sum_shown_lanes(const struct lane_grid *grid, struct time_bins bins)
{
    const struct view *view = grid->view;
    AUTO_FREE uint32_t *lanes = allocate(view->profile->threads.count, sizeof *lanes);
    for (size_t i = 0; i < view->profile->threads.count; i++)
        lanes[i] = view->thread_is_shown[i] ? 0 : NONE;
    return sum_lanes(grid, lanes, 1, bins);
}

struct lane_cell *sum_lanes_in_filter(const struct lane_grid *grid, const uint32_t *lane_of_thread,
                                      size_t lane_count)
{
    const struct view *view = grid->view;
    struct lane_cell *cells = allocate(lane_count, sizeof *cells);
    uint64_t step = grid->bins.width / view->profile->run.time_unit;
    for (size_t bin = 0; bin < grid->bins.count; bin++) {
        uint64_t start = bin * step, end = bin + 1 < grid->bins.count ? start + step : ALL_TIMES;
        uint64_t from = MAX(start, view->first_time), to = MIN(end, (uint64_t)view->last_time + 1);
        if (from == start && to == end)
            add_grid_bin(grid, bin, lane_of_thread, cells);
        else if (from < to)
            scan_share(
                &(struct scan){grid, lane_of_thread, lane_count, from, to - from, 1, to, cells, 1},
                0);
    }
    return cells;
}
