#include <math.h>

#include "query/concurrency.h"
#include "viewer/answers.h"

/* The report lays out each sample by itself. Past this many, the timeline's sums stand in. */
#define MOST_SAMPLES_LAID_OUT 2000000

static void estimate(struct concurrency *concurrency, const struct lane_grid *grid)
{
    const struct view *view = grid->view;
    struct time_bins bins = grid->bins;
    uint64_t begin = view->options->begin_time;
    uint64_t end = view_end_time(view);
    *concurrency = (struct concurrency){view, (uint32_t)MAX(view->profile->facts.cpu_count, 1),
                                        .bin_width = bins.width};
    AUTO_FREE struct lane_cell *cells = sum_shown_lanes(grid, bins);
    for (size_t bin = 0; bin < bins.count; bin++) {
        uint64_t start = bins.start + bin * bins.width;
        double busy = share_of(cells[bin].by_activity[ACTIVITY_EFFECTIVE], bins.width);
        size_t level = (size_t)lround(fmin(busy, (double)view->profile->threads.count));
        vector_extend(&concurrency->elapsed_by_level,
                      subtract_or_zero(level + 1, concurrency->elapsed_by_level.count));
        concurrency->elapsed_by_level.items[level] +=
            subtract_or_zero(MIN(start + bins.width, end), MAX(start, begin));
    }
}

struct error *answer_utilisation(struct survey *survey, [[maybe_unused]] const json_t *question,
                                 json_t **answer)
{
    CLEANUP(concurrency_deinit) struct concurrency concurrency;
    if (survey->views->profile->sample_nodes.count <= MOST_SAMPLES_LAID_OUT)
        concurrency_init(&concurrency, survey->views);
    else
        estimate(&concurrency, survey_grid(survey));
    const u64_vector *times = &concurrency.elapsed_by_level;
    json_t *levels = json_array();
    for (size_t level = 0; level < MAX(times->count, MIN(concurrency.cpus, UINT16_MAX) + 1u);
         level++)
        json_array_append_new(
            levels, json_pack("[os]", json_seconds(level < times->count ? times->items[level] : 0),
                              utilization_name(utilization_of(&concurrency, level))));
    *answer = json_pack("{so so}", "levels", levels, "step", json_seconds(concurrency.bin_width));
    return nullptr;
}
