/* Views, with what the page's questions need of them, worked out when first needed. */
#pragma once

#include "query/branches.h"
#include "query/lanes.h"
#include "symbols/search.h"

/* Set the first three, and zero the rest. */
struct survey {
    const struct view *views; /* two for a comparison */
    size_t view_count;
    struct search_plan *search_plan; /* for sources */

    struct stack_index indexes[2];
    bool indexes_are_stale;
    struct function_time *function_times;
    struct lane_grid plain_grid, filtered_grid; /* without filters on frames, and with them */
};

void survey_deinit(struct survey *survey);
/* After view_filter_again. */
void survey_note_filters(struct survey *survey, bool frames_have_changed);

const struct stack_index *survey_indexes(struct survey *survey);
/* Of the first view. */
const struct function_time *survey_function_times(struct survey *survey);
const struct lane_grid *survey_grid(struct survey *survey);

/* The second view's functions are numbered after the first's. */
size_t survey_function_count(const struct survey *survey);
/* Gives the view that has the function, and turns the number into that view's own. */
const struct view *survey_view_of(const struct survey *survey, uint32_t *function);
