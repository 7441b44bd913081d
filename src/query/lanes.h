/* CPU time over the run, for each thread or group of them. A view's filter on time does not apply.
 */
#pragma once

#include "query/groups.h"

struct lane_cell {
    uint64_t by_activity[ACTIVITY_COUNT];
};

/* Sums for every thread, which spare a pass over the samples for all but the closest look. */
struct lane_grid {
    const struct view *view;
    /* Two bits for each: an activity, or ACTIVITY_COUNT if it is filtered out. null if all are 0.
     */
    uint8_t *node_activities;
    struct time_bins bins;
    struct lane_cell *cells; /* by bin, then by thread */
    uint64_t *thread_times;
};

/* It lasts through changes of the view's filters on threads and time, and no others. */
void lane_grid_init(struct lane_grid *grid, const struct view *view);
void lane_grid_deinit(struct lane_grid *grid);

/* Bins that cover the stretch: at most `most`, and fewer where that makes them quick to fill. */
struct time_bins lane_bins(const struct lane_grid *grid, uint64_t begin, uint64_t end,
                           uint32_t most);

/* By bin, then by lane. A thread's lane may be NONE. The caller frees the cells. */
struct lane_cell *sum_lanes(const struct lane_grid *grid, const uint32_t *lane_of_thread,
                            size_t lane_count, struct time_bins bins);
/* The same for one lane, which has all the threads that pass the filters. */
struct lane_cell *sum_shown_lanes(const struct lane_grid *grid, struct time_bins bins);
/* The same for one bin, which is exactly the time that passes the view's filter. */
struct lane_cell *sum_lanes_in_filter(const struct lane_grid *grid, const uint32_t *lane_of_thread,
                                      size_t lane_count);
