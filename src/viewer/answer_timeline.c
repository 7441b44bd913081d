#include <math.h>

#include "base/sort.h"
#include "report/render.h"
#include "viewer/answers.h"

#define MOST_BINS 2048
#define MOST_LANES 1024
/* A lane is some pixels high, so one letter for each bin is fine enough. */
#define LEVELS 24
/* A bin may have one sample more than fits. */
#define LOAD_SLACK 0.35

struct lane {
    uint64_t order;
    uint64_t time;
    uint32_t class, first_thread;
};
typedef VECTOR(struct lane) lane_list;

static lane_list list_lanes(const struct lane_grid *grid, const struct classes *classes,
                            const struct group_key *key, bool is_by_time)
{
    const struct view *view = grid->view;
    lane_list lanes = {0};
    struct lane *all = vector_extend(&lanes, classes->first_member.count);
    for (size_t i = 0; i < view->profile->threads.count; i++)
        all[classes->of_member[i]].time += view->thread_is_shown[i] ? grid->thread_times[i] : 0;
    size_t kept = 0;
    for (uint32_t i = 0; i < lanes.count; i++) {
        uint32_t thread = classes->first_member.items[i];
        struct value value = key_value(key, (struct subject){view, NULL, thread});
        uint64_t order = is_by_time                  ? ~all[i].time
                         : value.kind == VALUE_COUNT ? (uint64_t)value.number
                                                     : UINT64_MAX;
        if (all[i].time)
            all[kept++] = (struct lane){order, all[i].time, i, thread};
    }
    lanes.count = kept;
    vector_sort_by_leading_key(&lanes);
    return lanes;
}

struct picture {
    struct time_bins bins;
    size_t lane_count;
    struct lane_cell *cells;
};

/* In CPUs, of all the activities up to that one. */
static double load_at(const struct picture *picture, size_t bin, size_t lane, int activity)
{
    uint64_t time = 0;
    for (int i = 0; i <= activity; i++)
        time += picture->cells[bin * picture->lane_count + lane].by_activity[i];
    return share_of(time, picture->bins.width);
}

static json_t *json_from_levels(const struct picture *picture, size_t lane, double full_load)
{
    json_t *levels = json_array();
    char letters[MOST_BINS];
    for (int activity = 0; activity < ACTIVITY_COUNT; activity++) {
        for (size_t bin = 0; bin < picture->bins.count; bin++) {
            double level = LEVELS * load_at(picture, bin, lane, activity) / full_load;
            letters[bin] = (char)('a' + (level > 0 ? lround(fmin(fmax(level, 1), LEVELS)) : 0));
        }
        json_array_append_new(levels, json_stringn(letters, picture->bins.count));
    }
    return levels;
}

static void add_lanes(json_t *answer, const struct lane_grid *grid, struct time_bins bins,
                      const struct group_key *key, const json_t *question)
{
    const struct view *view = grid->view;
    CLEANUP(classes_deinit)
    struct classes classes = classify(view, &(struct key_list){{key}, 1}, true);
    AUTO_VECTOR lane_list lanes = list_lanes(grid, &classes, key, field_flag(question, "byTime"));
    size_t first = (size_t)field_number(question, "firstLane", 0, (double)lanes.count);
    size_t count = (size_t)field_number(question, "mostLanes", MOST_LANES, MOST_LANES);
    count = MIN(count, lanes.count - first);

    AUTO_FREE uint32_t *lane_of_class = allocate_indexes(classes.first_member.count);
    for (uint32_t i = 0; i < count; i++)
        lane_of_class[lanes.items[first + i].class] = i;
    AUTO_FREE uint32_t *lane_of_thread = allocate_indexes(view->profile->threads.count);
    AUTO_FREE size_t *threads = allocate(count, sizeof *threads);
    size_t most_threads = 1;
    for (size_t i = 0; i < view->profile->threads.count; i++) {
        uint32_t lane = view->thread_is_shown[i] ? lane_of_class[classes.of_member[i]] : NONE;
        lane_of_thread[i] = lane;
        if (lane != NONE && ++threads[lane] > most_threads)
            most_threads++;
    }
    AUTO_FREE struct lane_cell *cells = sum_lanes(grid, lane_of_thread, count, bins);
    struct picture picture = {bins, count, cells};
    double full_load = 1;
    for (size_t i = 0; i < count * bins.count; i++)
        full_load = fmax(full_load, load_at(&picture, 0, i, ACTIVITY_COUNT - 1) - LOAD_SLACK);
    full_load = fmin(ceil(full_load), (double)most_threads);

    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        const struct lane *lane = &lanes.items[first + i];
        struct value name = key_value(key, (struct subject){view, NULL, lane->first_thread});
        json_array_append_new(list, json_pack("{so so so}", "name", json_from_value(name), "time",
                                              json_seconds(lane->time), "levels",
                                              json_from_levels(&picture, i, full_load)));
    }
    json_object_update_new(answer,
                           json_pack("{so sI sI sf}", "lanes", list, "firstLane", (json_int_t)first,
                                     "laneCount", (json_int_t)lanes.count, "fullLoad", full_load));
}

static json_t *json_from_loads(const struct lane_grid *grid, struct time_bins bins)
{
    const struct view *view = grid->view;
    AUTO_FREE uint32_t *lane_of_thread = allocate_indexes(view->profile->threads.count);
    for (size_t i = 0; i < view->profile->threads.count; i++)
        lane_of_thread[i] = view->thread_is_shown[i] ? 0 : NONE;
    AUTO_FREE struct lane_cell *cells = sum_lanes(grid, lane_of_thread, 1, bins);
    json_t *loads = json_array();
    for (int activity = 0; activity < ACTIVITY_COUNT; activity++) {
        json_t *series = json_array();
        for (size_t bin = 0; bin < bins.count; bin++) {
            double load = share_of(cells[bin].by_activity[activity], bins.width);
            json_array_append_new(series, json_real(round(load * 1000) / 1000));
        }
        json_array_append_new(loads, series);
    }
    return loads;
}

struct error *answer_timeline(struct survey *survey, const json_t *question, json_t **answer)
{
    const char *name = field_text(question, "key", NULL);
    const struct group_key *key = NULL;
    if (name)
        TRY(key_find(name, &key));
    if (key && !key->is_of_thread)
        return error_new("the timeline has no lanes by %s.", key->name);
    const struct profile *profile = survey->views->profile;
    const struct lane_grid *grid = survey_grid(survey);
    uint32_t most = (uint32_t)fmax(field_number(question, "bins", MOST_BINS, MOST_BINS), 1);
    struct time_bins bins =
        lane_bins(grid, field_time(question, "from"),
                  field_time(question, "to") ?: profile->run.progress.time, most);
    json_t *marks = json_array();
    vector_for (mark, &profile->marks)
        json_array_append_new(marks, json_seconds(*mark));
    *answer = json_pack("{so so si so so}", "start", json_seconds(bins.start), "width",
                        json_seconds(bins.width), "bins", bins.count, "loads",
                        json_from_loads(grid, bins), "marks", marks);
    if (key)
        add_lanes(*answer, grid, bins, key, question);
    return NULL;
}
