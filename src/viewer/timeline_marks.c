#include <math.h>

#include "base/text.h"
#include "query/regions.h"
#include "query/traffic.h"
#include "report/render.h"
#include "viewer/timeline.h"

#define MOST_TRACKS 24
#define MOST_SPANS 4000
/* Spans that are shorter and closer than this many bins are shown as one. */
#define BINS_PER_SPAN 2

struct span {
    uint64_t begin, end, count;
    const char *name; /* null if they have several */
};

/* The spans of one lane or track, in order of time. */
struct spans {
    VECTOR(struct span) list;
    size_t last_brief; /* one more than its index */
};

static void add_span(struct spans *spans, const struct picture *picture, uint64_t time,
                     uint64_t length, uint64_t count, const char *name)
{
    if (!is_in_sight(picture, time, length))
        return;
    uint64_t least = BINS_PER_SPAN * picture->bins.width;
    struct span *last = spans->last_brief ? &spans->list.items[spans->last_brief - 1] : nullptr;
    if (length < least && last && time < last->end + picture->bins.width) {
        last->end = MAX(last->end, time + length);
        last->count += count;
        last->name = last->name && equal(last->name, name) ? name : nullptr;
    } else if (spans->list.count < MOST_SPANS) {
        vector_push(&spans->list, {time, time + length, count, name});
        spans->last_brief = length < least ? spans->list.count : spans->last_brief;
    }
}

/* Frees them. */
static json_t *json_from_spans(struct spans *spans)
{
    json_t *list = json_array();
    vector_for (span, &spans->list)
        json_array_append_new(list, json_pack("[ooIs?]", json_seconds(span->begin),
                                              json_seconds(span->end), (json_int_t)span->count,
                                              span->name));
    vector_deinit(&spans->list);
    return list;
}

json_t *json_from_tasks(const struct picture *picture)
{
    const struct profile *profile = picture->view->profile;
    AUTO_FREE struct spans *lanes = allocate(picture->lane_count, sizeof *lanes);
    series_for (const struct marked_row, row, &profile->series[SERIES_MARKED_SPANS])
        if (row->kind != MARKED_FRAME && lane_of(picture, row->thread) != NONE)
            add_span(&lanes[lane_of(picture, row->thread)], picture, row->time, row->span,
                     row->count, profile_text(profile, (text_id)row->name));
    json_t *list = json_array();
    for (size_t i = 0; i < picture->lane_count; i++)
        json_array_append_new(list, json_from_spans(&lanes[i]));
    return list;
}

static void add_track(json_t *tracks, const char *name, const char *form, json_t *contents)
{
    json_array_append_new(tracks, json_pack("{ss so}", "name", name, form, contents));
}

/* Which of the first few tracks the key has; or NONE. */
static uint32_t track_of(u64_vector *keys, uint64_t key)
{
    for (uint32_t i = 0; i < keys->count; i++)
        if (keys->items[i] == key)
            return i;
    return keys->count < MOST_TRACKS ? vector_push(keys, key) : NONE;
}

static bool is_shown(const struct picture *picture, uint64_t thread)
{
    return thread != NONE && picture->view->thread_is_shown[thread];
}

static void add_pauses(json_t *tracks, const struct picture *picture)
{
    const u64_vector *rows = &picture->view->profile->series[SERIES_PAUSES];
    struct spans spans = {};
    series_for (const struct pause_row, row, rows)
        add_span(&spans, picture, row->time, row->duration, 1, "Paused");
    if (rows->count)
        add_track(tracks, "Paused", "spans", json_from_spans(&spans));
}

static void add_frames(json_t *tracks, const struct picture *picture)
{
    const struct profile *profile = picture->view->profile;
    AUTO_VECTOR u64_vector domains = {};
    struct spans spans[MOST_TRACKS] = {};
    series_for (const struct marked_row, row, &profile->series[SERIES_MARKED_SPANS]) {
        uint32_t track = row->kind == MARKED_FRAME ? track_of(&domains, row->name) : NONE;
        if (track != NONE && is_shown(picture, row->thread))
            add_span(&spans[track], picture, row->time, row->span, row->count, "Frame");
    }
    for (size_t i = 0; i < domains.count; i++) {
        AUTO_FREE char *name =
            string_format("Frames of %s", profile_text(profile, (text_id)domains.items[i]));
        add_track(tracks, name, "spans", json_from_spans(&spans[i]));
    }
}

static void add_regions(json_t *tracks, const struct picture *picture)
{
    const struct profile *profile = picture->view->profile;
    CLEANUP(string_vector_deinit) string_vector names = {};
    CLEANUP(map_deinit) struct map name_by_place = {};
    struct spans spans = {};
    series_for (const struct region_row, row, &profile->series[SERIES_REGIONS]) {
        uint32_t *name = map_slot(&name_by_place, row->place);
        if (*name == NONE) {
            struct buffer text = {};
            spell_region(&text, picture->view, row);
            *name = vector_push(&names, buffer_as_string(&text));
        }
        if (*name < names.count && !row->is_nested && is_shown(picture, row->thread))
            add_span(&spans, picture, row->time, row->span, row->count, names.items[*name]);
    }
    if (has_regions(profile))
        add_track(tracks, "OpenMP regions", "spans", json_from_spans(&spans));
}

/* A bin has the greatest value that the counter had in it. */
struct counter {
    json_t *values;
    double now, greatest;
};

static void close_bins(struct counter *counter, size_t count)
{
    while (json_array_size(counter->values) < count) {
        json_array_append_new(counter->values, json_real(counter->greatest) ?: json_null());
        counter->greatest = counter->now;
    }
}

static void add_counters(json_t *tracks, const struct picture *picture)
{
    const struct profile *profile = picture->view->profile;
    struct time_bins bins = picture->bins;
    AUTO_VECTOR u64_vector names = {};
    struct counter counters[MOST_TRACKS] = {};
    series_for (const struct counter_row, row, &profile->series[SERIES_MARKED_COUNTERS]) {
        uint32_t track = track_of(&names, row->name);
        if (track == NONE)
            continue;
        struct counter *counter = &counters[track];
        if (!counter->values)
            *counter = (struct counter){json_array(), NAN, NAN};
        if (!is_shown(picture, row->thread))
            continue;
        close_bins(counter, MIN(subtract_or_zero(row->time, bins.start) / bins.width, bins.count));
        counter->greatest =
            row->time < bins.start ? row->value : fmax(counter->greatest, row->value);
        counter->now = row->value;
    }
    for (size_t i = 0; i < names.count; i++) {
        close_bins(&counters[i], bins.count);
        add_track(tracks, profile_text(profile, (text_id)names.items[i]), "values",
                  counters[i].values);
    }
}

static void add_bandwidth(json_t *tracks, const struct picture *picture)
{
    const struct profile *profile = picture->view->profile;
    struct time_bins bins = picture->bins;
    AUTO_VECTOR struct traffic_sums sums = sum_traffic(profile, bins.start, bins.width, bins.count);
    AUTO_VECTOR u64_vector sockets = {};
    json_t *values[MOST_TRACKS] = {};
    vector_for (sum, &sums) {
        uint32_t track = track_of(&sockets, pair_key((uint32_t)sum->host, (uint32_t)sum->socket));
        if (track == NONE)
            continue;
        if (!values[track]) {
            AUTO_FREE char *name =
                string_format("Memory GB/s, socket %u of %s", (unsigned)sum->socket,
                              profile_text(profile, (text_id)sum->host));
            add_track(tracks, name, "values", values[track] = json_array());
        }
        while (json_array_size(values[track]) < sum->time)
            json_array_append_new(values[track], json_null());
        json_array_append_new(
            values[track],
            json_from_value(traffic_rate(sum->read_bytes + sum->written_bytes, sum->duration)));
    }
}

json_t *json_from_tracks(const struct picture *picture)
{
    json_t *tracks = json_array();
    add_pauses(tracks, picture);
    add_frames(tracks, picture);
    add_regions(tracks, picture);
    add_counters(tracks, picture);
    add_bandwidth(tracks, picture);
    return tracks;
}
