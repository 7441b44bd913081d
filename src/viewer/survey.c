#include "viewer/survey.h"

#include "query/difference.h"

void survey_deinit(struct survey *survey)
{
    for (size_t i = 0; i < COUNT_OF(survey->indexes); i++)
        stack_index_deinit(&survey->indexes[i]);
    free(survey->function_times);
    lane_grid_deinit(&survey->plain_grid);
    lane_grid_deinit(&survey->filtered_grid);
}

void survey_note_filters(struct survey *survey, bool frames_have_changed)
{
    survey->indexes_are_stale = true;
    free(TAKE(survey->function_times));
    if (frames_have_changed)
        lane_grid_deinit(&survey->filtered_grid);
}

const struct stack_index *survey_indexes(struct survey *survey)
{
    u32_vector numbers[2] = {};
    bool is_new = !survey->indexes->view;
    if (is_new && survey->view_count > 1)
        pair_functions(survey->views, numbers);
    for (size_t i = 0; i < survey->view_count; i++) {
        if (is_new)
            stack_index_init(&survey->indexes[i], &survey->views[i], numbers[i].items);
        else if (survey->indexes_are_stale)
            stack_index_update(&survey->indexes[i]);
        vector_deinit(&numbers[i]);
    }
    survey->indexes_are_stale = false;
    return survey->indexes;
}

const struct function_time *survey_function_times(struct survey *survey)
{
    if (!survey->function_times)
        survey->function_times =
            sum_functions(survey_indexes(survey), survey_function_count(survey));
    return survey->function_times;
}

const struct lane_grid *survey_grid(struct survey *survey)
{
    struct lane_grid *grid =
        filters_frames(survey->views->options) ? &survey->filtered_grid : &survey->plain_grid;
    if (!grid->view)
        lane_grid_init(grid, survey->views);
    return grid;
}

size_t survey_function_count(const struct survey *survey)
{
    return survey->views[0].functions.count +
           (survey->view_count > 1 ? survey->views[1].functions.count : 0);
}

const struct view *survey_view_of(const struct survey *survey, uint32_t *function)
{
    if (*function < survey->views->functions.count)
        return survey->views;
    *function -= (uint32_t)survey->views->functions.count;
    return &survey->views[1];
}
