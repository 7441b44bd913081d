#include "base/text.h"
#include "query/confidence.h"
#include "query/origin.h"
#include "report/render.h"
#include "viewer/answers.h"

#define MOST_BRANCHES 50000

/* Without a "function" in the question, it is NONE. */
static struct error *find_function(const struct view *view, const json_t *question, uint32_t *id)
{
    const json_t *wanted = json_object_get(question, "function");
    const char *label = field_text(wanted, "label", nullptr);
    const char *module = field_text(wanted, "module", "");
    *id = NONE;
    for (uint32_t i = 0; label && *id == NONE && i < view->functions.count; i++)
        if (equal(view->functions.items[i].label, label) &&
            (!*module || equal(function_value(view, i, KEY_MODULE).text, module)))
            *id = i;
    return label && *id == NONE ? error_new("there is no function %s in this view.", label)
                                : nullptr;
}

static json_t *json_from_function(const struct survey *survey, uint32_t id)
{
    uint32_t own = id;
    const struct view *view = survey_view_of(survey, &own);
    const struct view_function *function = &view->functions.items[own];
    static const char *const origins[ORIGIN_COUNT] = {"program", "system", "kernel", "unknown"};
    return json_pack("{si ss ss ss}", "id", id, "label", function->label, "module",
                     function_value(view, own, KEY_MODULE).text, "origin",
                     origins[origin_of(view->profile, function->module)]);
}

static json_t *json_from_branches(const struct survey *survey, const struct branches *branches)
{
    json_t *functions = json_array(), *list = json_array();
    CLEANUP(map_deinit) struct map places = {};
    vector_for (branch, branches) {
        uint32_t *place = map_slot(&places, branch->function);
        if (*place == NONE && branch->function != NONE) {
            *place = (uint32_t)json_array_size(functions);
            json_array_append_new(functions, json_from_function(survey, branch->function));
        }
        size_t last = survey->view_count - 1;
        json_t *row = json_pack("[iiioo]", (int)branch->parent, (int)*place, branch->is_open,
                                json_from_amount(survey->views, branch->times[last]),
                                json_from_amount(survey->views, branch->self_times[last]));
        if (last) {
            uint64_t noise = difference_noise(&survey->views[0], branch->times[0],
                                              &survey->views[1], branch->times[1]);
            json_array_append_new(row, json_from_amount(survey->views, branch->times[0]));
            json_array_append_new(row, json_from_amount(survey->views, noise));
        }
        json_array_append_new(list, row);
    }
    return json_pack("{so so so}", "functions", functions, "branches", list, "total",
                     json_seconds(survey->views[survey->view_count - 1].total_time));
}

struct error *answer_tree(struct survey *survey, const json_t *question, json_t **answer)
{
    bool goes_to_callers = field_flag(question, "toCallers");
    struct branch_request request = {
        .goes_to_callers = goes_to_callers,
        .takes_self_time = goes_to_callers && field_flag(question, "ofSelfTime"),
        .least_shown = field_number(question, "leastShown", 0, 1),
        .least_opened = field_number(question, "leastOpened", 1, 2),
        .most_children =
            (size_t)field_number(question, "mostChildren", MOST_BRANCHES, MOST_BRANCHES),
        .most_branches =
            (size_t)field_number(question, "mostBranches", MOST_BRANCHES, MOST_BRANCHES),
    };
    if (survey->view_count == 1)
        TRY(find_function(survey->views, question, &request.function));
    else
        request.function = NONE;
    size_t function_count = survey_function_count(survey);
    AUTO_VECTOR u32_vector path = {};
    json_for (id, json_object_get(question, "path")) {
        if ((uint64_t)json_integer_value(id) >= function_count)
            return error_new("that call is not in this view.");
        vector_push(&path, (uint32_t)json_integer_value(id));
    }
    request.path = path;
    AUTO_VECTOR struct branches branches =
        grow_branches(survey_indexes(survey), survey->view_count, function_count, &request);
    json_t *steps = json_array();
    vector_for (id, &path)
        json_array_append_new(steps, json_from_function(survey, *id));
    json_object_set_new(*answer = json_from_branches(survey, &branches), "path", steps);
    return nullptr;
}

struct error *answer_function(struct survey *survey, const json_t *question, json_t **answer)
{
    const struct view *view = survey->views;
    uint32_t id;
    TRY(find_function(view, question, &id));
    if (id == NONE || survey->view_count > 1)
        return error_new("the question needs one result, and a function.");
    struct function_time times = survey_function_times(survey)[id];
    struct time_range range = sampling_range(view, times.self);
    const struct view_function *function = &view->functions.items[id];
    *answer = json_pack("{ss ss so so si so so so so so}", "fullName", function->full_name,
                        "otherNames", function->other_names, "modulePath",
                        json_from_value(function_value(view, id, KEY_MODULE_PATH)), "path",
                        json_from_value(function_value(view, id, KEY_SOURCE_PATH)), "line",
                        function->line, "self", json_seconds(times.self), "low",
                        json_seconds(range.low), "high", json_seconds(range.high), "time",
                        json_seconds(times.total), "total", json_seconds(view->total_time));
    return nullptr;
}

struct error *answer_matches(struct survey *survey, const json_t *question, json_t **answer)
{
    size_t count = survey_function_count(survey), last = survey->view_count - 1;
    const char *search = field_text(question, "search", "");
    AUTO_FREE bool *is_marked = allocate(count, sizeof *is_marked);
    for (uint32_t id = 0; id < count; id++) {
        uint32_t own = id;
        const struct view *view = survey_view_of(survey, &own);
        is_marked[id] = strcasestr(view->functions.items[own].label, search);
    }
    *answer = json_pack("{so so}", "time",
                        json_seconds(time_under(&survey_indexes(survey)[last], is_marked)), "total",
                        json_seconds(survey->views[last].total_time));
    return nullptr;
}
