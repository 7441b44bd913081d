#include <math.h>

#include "base/sort.h"
#include "report/render.h"
#include "viewer/answers.h"
#include "viewer/timeline.h"

#define MOST_BINS 2048
#define MOST_LANES 1024
/* A lane is some pixels high, so one letter for each bin is fine enough. */
#define LEVELS 24
#define DIGITS_OF_A_LOAD 4
/* A bin may have one sample more than fits. */
#define LOAD_SLACK 0.35

struct lane {
    uint64_t order;
    uint64_t time;
    uint32_t class, first_thread;
    bool is_listed;
};
typedef VECTOR(struct lane) lane_list;

static lane_list list_lanes(const struct lane_grid *grid, const struct classes *classes,
                            const struct group_key *key, bool is_by_time)
{
    const struct view *view = grid->view;
    lane_list lanes = {};
    struct lane *all = vector_extend(&lanes, classes->first_member.count);
    bool lists_idle = shows_waits(view) && !filters_frames(view->options);
    for (size_t i = 0; i < view->profile->threads.count; i++) {
        struct lane *lane = &all[classes->of_member[i]];
        if (view->thread_is_shown[i]) {
            lane->time += grid->thread_times[i];
            lane->is_listed |= lane->time || (lists_idle && view->profile->threads.items[i].tid);
        }
    }
    size_t kept = 0;
    for (uint32_t i = 0; i < lanes.count; i++) {
        uint32_t thread = classes->first_member.items[i];
        struct value value = key_value(key, (struct subject){view, nullptr, thread});
        uint64_t order = is_by_time                  ? ~all[i].time
                         : value.kind == VALUE_COUNT ? (uint64_t)value.number
                                                     : UINT64_MAX;
        if (all[i].is_listed)
            all[kept++] = (struct lane){order, all[i].time, i, thread, true};
    }
    lanes.count = kept;
    vector_sort_by_leading_key(&lanes);
    return lanes;
}

/* Of all the layers up to that one. */
static double load_up_to(const double *loads, int layer)
{
    double sum = 0;
    for (int i = 0; i <= layer; i++)
        sum += loads[i];
    return sum;
}

static json_t *json_from_levels(const struct picture *picture, size_t lane, double full_load)
{
    json_t *levels = json_array();
    char letters[MOST_BINS];
    for (int layer = 0; layer < (shows_waits(picture->view) ? LAYER_COUNT : ACTIVITY_COUNT);
         layer++) {
        for (size_t bin = 0; bin < picture->bins.count; bin++) {
            double level = LEVELS *
                           load_up_to(picture->loads[bin * picture->lane_count + lane], layer) /
                           full_load;
            letters[bin] = (char)('a' + (level > 0 ? lround(fmin(fmax(level, 1), LEVELS)) : 0));
        }
        json_array_append_new(levels, json_stringn(letters, picture->bins.count));
    }
    return levels;
}

static void picture_deinit(struct picture *picture)
{
    free(picture->place_of_thread);
    free(picture->loads);
}

static void picture_add_activities(struct picture *picture, const struct lane_grid *grid)
{
    size_t threads = picture->view->profile->threads.count;
    AUTO_FREE uint32_t *lanes = allocate(threads, sizeof *lanes);
    for (size_t i = 0; i < threads; i++)
        lanes[i] = lane_of(picture, i);
    AUTO_FREE struct lane_cell *cells = sum_lanes(grid, lanes, picture->lane_count, picture->bins);
    size_t count = (size_t)picture->lane_count * picture->bins.count;
    picture->loads = allocate(count, sizeof *picture->loads);
    for (size_t i = 0; i < count; i++)
        for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
            picture->loads[i][activity] =
                share_of(cells[i].by_activity[activity], picture->bins.width);
}

/* The load that fills a lane: whole CPUs, and no more of them than a lane has threads. */
static double full_load_of(const struct picture *picture)
{
    const struct profile *profile = picture->view->profile;
    AUTO_FREE size_t *threads = allocate(picture->lane_count, sizeof *threads);
    size_t most_threads = 1;
    for (size_t i = 0; i < profile->threads.count; i++) {
        uint32_t lane = lane_of(picture, i), plain = profile->threads.items[i].plain;
        if (lane != NONE && (plain == i || lane_of(picture, plain) != lane) &&
            ++threads[lane] > most_threads)
            most_threads++;
    }
    double peak = 0;
    for (size_t i = 0; i < (size_t)picture->lane_count * picture->bins.count; i++)
        peak = fmax(peak, load_up_to(picture->loads[i], LAYER_COUNT - 1));
    if (profile->measure && peak > 0)
        return peak;
    return fmin(fmax(ceil(peak - LOAD_SLACK), 1), (double)most_threads);
}

static void add_lanes(json_t *answer, const struct lane_grid *grid, struct time_bins bins,
                      const struct group_key *key, const json_t *question)
{
    const struct view *view = grid->view;
    CLEANUP(classes_deinit) struct classes classes =
        classify(view, &(struct key_list){{key}, 1}, true);
    AUTO_VECTOR lane_list lanes = list_lanes(grid, &classes, key, field_flag(question, "byTime"));
    uint32_t first = (uint32_t)field_number(question, "firstLane", 0, (double)lanes.count);
    uint32_t most = (uint32_t)field_number(question, "mostLanes", MOST_LANES, MOST_LANES);
    CLEANUP(picture_deinit) struct picture picture = {
        view, bins, first, MIN(most, (uint32_t)lanes.count - first),
        .place_of_thread = allocate_indexes(view->profile->threads.count)};
    AUTO_FREE uint32_t *place_of_class = allocate_indexes(classes.first_member.count);
    for (uint32_t i = 0; i < lanes.count; i++)
        place_of_class[lanes.items[i].class] = i;
    for (size_t i = 0; i < view->profile->threads.count; i++)
        if (view->thread_is_shown[i])
            picture.place_of_thread[i] = place_of_class[classes.of_member[i]];
    picture_add_activities(&picture, grid);
    json_object_set_new(answer, "waits", picture_add_waits(&picture));

    double full_load = full_load_of(&picture);
    AUTO_JSON json_t *tasks = json_from_tasks(&picture);
    json_t *list = json_array();
    for (size_t i = 0; i < picture.lane_count; i++) {
        const struct lane *lane = &lanes.items[first + i];
        struct value name = key_value(key, (struct subject){view, nullptr, lane->first_thread});
        json_array_append_new(list, json_pack("{so so so sO}", "name", json_from_value(name),
                                              "time", json_seconds(lane->time), "levels",
                                              json_from_levels(&picture, i, full_load), "tasks",
                                              json_array_get(tasks, i)));
    }
    json_object_update_new(answer,
                           json_pack("{so so si sI sf}", "lanes", list, "tracks",
                                     json_from_tracks(&picture), "firstLane", first, "laneCount",
                                     (json_int_t)lanes.count, "fullLoad", full_load));
}

static json_t *json_from_loads(const struct lane_grid *grid, struct time_bins bins)
{
    AUTO_FREE struct lane_cell *cells = sum_shown_lanes(grid, bins);
    json_t *loads = json_array();
    for (int activity = 0; activity < ACTIVITY_COUNT; activity++) {
        json_t *series = json_array();
        for (size_t bin = 0; bin < bins.count; bin++) {
            double load = share_of(cells[bin].by_activity[activity], bins.width);
            double scale = load > 0 ? pow(10, DIGITS_OF_A_LOAD - ceil(log10(load))) : 1;
            json_array_append_new(series, json_real(round(load * scale) / scale));
        }
        json_array_append_new(loads, series);
    }
    return loads;
}

struct error *answer_timeline(struct survey *survey, const json_t *question, json_t **answer)
{
    const char *name = field_text(question, "key", nullptr);
    const struct group_key *key = nullptr;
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
    return nullptr;
}
