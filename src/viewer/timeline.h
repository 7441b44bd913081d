/* The parts of the timeline's answer. */
#pragma once

#include "query/waits.h"
#include "viewer/json_fields.h"

/* What a lane's threads do. It goes on from enum activity. */
enum layer {
    LAYER_CONTENDING = ACTIVITY_COUNT,
    LAYER_WAITING,
    LAYER_PREEMPTED, /* known only as sums over long spans, so it gets the room that is left */
    LAYER_COUNT,
};

/* The lanes in sight, which are a part of a longer list. */
struct picture {
    const struct view *view;
    struct time_bins bins;
    uint32_t first_lane, lane_count;
    uint32_t *place_of_thread;    /* in the whole list, or NONE */
    double (*loads)[LAYER_COUNT]; /* in threads; by bin, then by lane */
};

/* Time cannot be stacked on an event's count. */
static inline bool shows_waits(const struct view *view)
{
    return has_waits(view->profile) && !view->profile->measure;
}

/* Among those in sight, or NONE. */
static inline uint32_t lane_of(const struct picture *picture, uint64_t thread)
{
    uint32_t lane = thread == NONE ? NONE : picture->place_of_thread[thread] - picture->first_lane;
    return lane < picture->lane_count ? lane : NONE;
}

static inline bool is_in_sight(const struct picture *picture, uint64_t time, uint64_t span)
{
    struct time_bins bins = picture->bins;
    return time < bins.start + bins.count * bins.width && time + span >= bins.start;
}

/* Adds the layers of waiting. Gives the longest waits in sight, with their wakers. */
json_t *picture_add_waits(struct picture *picture);
/* The tasks and events that the program marked, on the lanes in sight. */
json_t *json_from_tasks(const struct picture *picture);
/* Rows that are no thread's: pauses, frames, parallel regions, counters and bandwidth. */
json_t *json_from_tracks(const struct picture *picture);
