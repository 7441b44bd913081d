/* The tasks, events and frames that a program marked, by name. */
#include "base/clock.h"
#include "report/columns.h"
#include "report/threading_reports.h"

#define SLOW_FRAME_RATE 40
#define FAST_FRAME_RATE 100
#define HOTSPOTS_NOTED 5

enum {
    FIELD_NAME = FIRST_OWN_FIELD,
    FIELD_TYPE,
    FIELD_COUNT,
    FIELD_MEAN,
    FIELD_LONGEST,
};

enum span_type {
    SPAN_TASK,
    SPAN_EVENT,
    SPAN_SLOW,
    SPAN_GOOD,
    SPAN_FAST,
};

struct span_sum {
    text_id name;
    enum span_type type;
    uint64_t time, count, longest;
};

struct thresholds {
    uint64_t slow, fast;
};

struct rows {
    VECTOR(struct span_sum) sums;
    /* The samples of the slow frames alone. */
    struct profile profile;
    struct view view;
    struct groups groups;
};

static bool has_marked(const struct profile *profile, bool frames)
{
    series_for (const struct marked_row, row, &profile->series[SERIES_MARKED_SPANS])
        if ((row->kind == MARKED_FRAME) == frames)
            return true;
    return false;
}

bool has_marked_tasks(const struct profile *profile)
{
    return has_marked(profile, false);
}

bool has_marked_frames(const struct profile *profile)
{
    return has_marked(profile, true);
}

static void rows_deinit(void *data)
{
    struct rows *rows = data;
    vector_deinit(&rows->sums);
    vector_deinit(&rows->groups);
    view_deinit(&rows->view);
    free(rows->profile.sample_weights.items);
}

static enum span_type type_of(const struct marked_row *row, struct thresholds thresholds)
{
    if (row->kind != MARKED_FRAME)
        return row->kind == MARKED_TASK ? SPAN_TASK : SPAN_EVENT;
    return row->span > thresholds.slow   ? SPAN_SLOW
           : row->span < thresholds.fast ? SPAN_FAST
                                         : SPAN_GOOD;
}

static bool is_shown(const struct view *view, const struct marked_row *row)
{
    return row->thread != NONE && view->thread_is_shown[row->thread] &&
           shown_share(view, row->time, row->span);
}

static int by_most_time(const void *a, const void *b)
{
    const struct span_sum *left = a, *right = b;
    return COMPARE(right->time, left->time) ?: COMPARE(left->name, right->name);
}

static struct value span_cell(const struct table *table, size_t row, int field)
{
    static const char *const types[] = {"Task", "Event", "Slow", "Good", "Fast"};
    const struct span_sum *sum = &((const struct rows *)table->data)->sums.items[row];
    switch (field) {
    case FIELD_NAME:
        return text_or_unknown(profile_text(table->view->profile, sum->name));
    case FIELD_TYPE:
        return text_value(types[sum->type]);
    case FIELD_COUNT:
        return count_value(sum->count);
    case FIELD_MEAN:
        return time_value(sum->time / MAX(sum->count, 1));
    default:
        return time_value(field == FIELD_LONGEST ? sum->longest : sum->time);
    }
}

/* `titles` are of the name, the type, the time and the count. */
static struct rows *list_spans(struct table *table, bool frames, struct thresholds thresholds,
                               const char *const titles[4])
{
    const struct view *view = table->view;
    struct rows *rows = table->data = allocate(1, sizeof *rows);
    CLEANUP(map_deinit) struct map by_name = {};
    series_for (const struct marked_row, row, &view->profile->series[SERIES_MARKED_SPANS]) {
        if ((row->kind == MARKED_FRAME) != frames || !is_shown(view, row))
            continue;
        enum span_type type = type_of(row, thresholds);
        uint32_t *index = map_slot(&by_name, pair_key((uint32_t)row->name, type));
        if (*index == NONE)
            *index = vector_push(&rows->sums, {.name = (text_id)row->name, .type = type});
        struct span_sum *sum = &rows->sums.items[*index];
        sum->time += shown_time(view, row->time, row->span, row->duration);
        sum->count += row->count;
        sum->longest = MAX(sum->longest, row->span);
    }
    vector_sort(&rows->sums, by_most_time);
    table->deinit_data = rows_deinit;
    table->row_count = rows->sums.count;
    table->is_long = true;
    table->cell = span_cell;
    table_add_column(table, titles[0], FIELD_NAME, COLUMN_KEY | COLUMN_PROSE);
    table_add_column(table, titles[1], FIELD_TYPE, COLUMN_KEY | COLUMN_PROSE);
    table_add_column(table, titles[2], FIELD_TIME, 0);
    table_add_column(table, titles[3], FIELD_COUNT, 0);
    table_add_column(table, "Mean Time", FIELD_MEAN, 0);
    table_add_column(table, "Longest Time", FIELD_LONGEST, 0);
    if (!has_marked(view->profile, frames))
        vector_push(&table->warnings,
                    string_format("%s has no %s. A program that Dwell starts can mark them with "
                                  "ITT, or with dwell.h.",
                                  view->profile->result, frames ? "frames" : "tasks"));
    return rows;
}

struct error *build_tasks(struct table *table, const struct report_request *)
{
    list_spans(table, false, (struct thresholds){},
               (const char *[]){"Task", "Type", "Task Time", "Task Count"});
    return nullptr;
}

/* A frame is of its whole process. */
static void keep_slow_samples(struct rows *rows, const struct view *view,
                              struct thresholds thresholds)
{
    const struct profile *profile = view->profile;
    struct slow_frame {
        uint64_t begin, end;
    };
    typedef VECTOR(struct slow_frame) slow_frames;
    AUTO_FREE slow_frames *by_process = allocate(profile->processes.count, sizeof *by_process);
    series_for (const struct marked_row, row, &profile->series[SERIES_MARKED_SPANS]) {
        if (type_of(row, thresholds) != SPAN_SLOW || row->thread == NONE)
            continue;
        slow_frames *frames = &by_process[profile->threads.items[row->thread].process];
        vector_push(frames, {row->time, MAX(row->time + row->span,
                                            frames->count ? vector_last(frames).end : 0)});
    }
    rows->profile = *profile;
    uint32_t *weights = rows->profile.sample_weights.items =
        allocate(profile->sample_weights.count, sizeof *weights);
    for (size_t i = 0; i < profile->sample_weights.count; i++) {
        const slow_frames *frames =
            &by_process[profile->threads.items[profile->sample_threads.items[i]].process];
        uint64_t time =
            profile->sample_times.items[i] * profile->run.time_unit + profile->facts.time_unit / 2;
        size_t before = vector_count_up_to(frames, begin, time);
        weights[i] =
            before && time < frames->items[before - 1].end ? profile->sample_weights.items[i] : 0;
    }
    for (size_t i = 0; i < profile->processes.count; i++)
        vector_deinit(&by_process[i]);
    view_init(&rows->view, &rows->profile, view->options);
}

static struct value hotspot_cell(const struct table *table, size_t row, int field)
{
    const struct group *group = &((const struct rows *)table->data)->groups.items[row];
    return field >= FIELD_TIME ? time_cell(table, group->time, field)
                               : subject_cell(table, group->subject, field);
}

static void show_hotspots(struct table *table, struct rows *rows, const struct key_list *keys)
{
    table->view = &rows->view;
    table->row_count = rows->groups.count;
    table->cell = hotspot_cell;
    table->columns.count = 0;
    add_key_columns(table, keys);
    table_add_column(table, "CPU Time", FIELD_TIME, COLUMN_SELF_TIME | COLUMN_CPU_TIME);
    table_add_column(table, "Share", FIELD_SHARE, COLUMN_TEXT_ONLY | COLUMN_BAR);
    add_detail_columns(table, keys);
}

struct error *build_frames(struct table *table, const struct report_request *request)
{
    const struct run_facts *facts = &table->view->profile->facts;
    struct thresholds thresholds = {request->slow_frame_time ?: facts->slow_frame_time ?: SECOND / SLOW_FRAME_RATE,
                                    request->fast_frame_time ?: facts->fast_frame_time ?: SECOND / FAST_FRAME_RATE};
    if (table->view->options->counts_samples)
        return error_new("the frames report always shows times.\nLeave out --show-as samples.");
    struct rows *rows =
        list_spans(table, true, thresholds,
                   (const char *[]){"Frame Domain", "Frame Type", "Frame Time", "Frame Count"});
    struct key_list keys = keys_or_function(&request->keys);
    keep_slow_samples(rows, table->view, thresholds);
    rows->groups = group_samples(&rows->view, &keys);
    vector_push(&table->notes,
                string_format("Frames are slow under %.4g a second, and fast over %.4g.",
                              1 / to_seconds(thresholds.slow), 1 / to_seconds(thresholds.fast)));
    if (request->keys.count) {
        show_hotspots(table, rows, &keys);
        return nullptr;
    }
    size_t noted = table->view->profile->measure ? 0 : MIN(rows->groups.count, HOTSPOTS_NOTED);
    for (size_t i = 0; i < noted; i++) {
        const struct group *group = &rows->groups.items[i];
        if (!i)
            vector_push(
                &table->notes,
                string_copy("The hotspots of the slow frames. For all: --group-by function"));
        vector_push(&table->notes,
                    string_format("  %s: %.3f s",
                                  view_function_of(&rows->view, group->subject.frame)->label,
                                  to_seconds(group->time)));
    }
    return nullptr;
}
