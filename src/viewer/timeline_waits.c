#include "base/sort.h"
#include "report/render.h"
#include "viewer/timeline.h"

#define MOST_WAITS_LISTED 400

struct ranked_wait {
    uint64_t order, index;
};

/* After thinning, a row's duration is more or less than its span. */
static void spread(struct picture *picture, uint32_t lane, enum layer layer, uint64_t time,
                   uint64_t span, uint64_t duration)
{
    struct time_bins bins = picture->bins;
    span = MAX(span, 1);
    for (uint64_t bin = subtract_or_zero(time, bins.start) / bins.width; bin < bins.count; bin++) {
        uint64_t start = bins.start + bin * bins.width;
        uint64_t overlap = subtract_or_zero(MIN(time + span, start + bins.width), MAX(time, start));
        if (!overlap)
            break;
        picture->loads[bin * picture->lane_count + lane][layer] +=
            share_of(overlap, bins.width) * share_of(duration, span);
    }
}

static json_t *json_from_wait(const struct picture *picture, struct waits *waits,
                              const struct wait_row *row)
{
    struct wait_cell cell = cell_of_wait(waits, row);
    uint64_t end = row->time + row->span;
    json_t *wait =
        json_pack("{si so so sb}", "lane", picture->place_of_thread[row->thread], "begin",
                  json_seconds(row->time), "end", json_seconds(end), "isLock", is_lock(row->kind));
    static const struct {
        const char *name;
        enum key_id key;
    } texts[] = {{"object", KEY_SYNC_OBJECT},
                 {"function", KEY_FUNCTION},
                 {"holder", KEY_HOLDER},
                 {"waker", KEY_HOLDER_THREAD}};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        json_object_set_new(wait, texts[i].name,
                            json_from_value(wait_cell_value(waits, &cell, texts[i].key)));
    if (row->waker != NONE && row->outcome == WAIT_ENDED &&
        picture->place_of_thread[row->waker] != NONE)
        json_object_update_new(wait, json_pack("{si so}", "wakerLane",
                                               picture->place_of_thread[row->waker], "called",
                                               json_seconds(subtract_or_zero(end, row->latency))));
    return wait;
}

json_t *picture_add_waits(struct picture *picture)
{
    const struct profile *profile = picture->view->profile;
    json_t *list = json_array();
    if (!shows_waits(picture->view))
        return list;
    series_for (const struct preemption_row, row, &profile->series[SERIES_PREEMPTIONS])
        if (lane_of(picture, row->thread) != NONE)
            spread(picture, lane_of(picture, row->thread), LAYER_PREEMPTED, row->time, row->span,
                   row->duration);

    CLEANUP(waits_deinit) struct waits waits;
    waits_init(&waits, picture->view);
    AUTO_VECTOR VECTOR(struct ranked_wait) longest = {};
    for (size_t i = 0; i < wait_count(&waits); i++) {
        const struct wait_row *row = wait_at(&waits, i);
        uint32_t lane = lane_of(picture, row->thread);
        if (lane == NONE || !is_in_sight(picture, row->time, row->span))
            continue;
        spread(picture, lane, is_contention(kind_of_wait(row)) ? LAYER_CONTENDING : LAYER_WAITING,
               row->time, row->span, row->duration);
        if (row->span >= picture->bins.width)
            vector_push(&longest, {~row->span, i});
    }
    vector_sort_by_leading_key(&longest);
    for (size_t i = 0; i < MIN(longest.count, MOST_WAITS_LISTED); i++)
        json_array_append_new(
            list, json_from_wait(picture, &waits, wait_at(&waits, longest.items[i].index)));
    return list;
}
