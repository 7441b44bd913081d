#include "profile/events.h"

#include <math.h>

#include "base/map.h"
#include "base/text.h"
#include "pmu/event_names.h"

/* Above this share of the time, a counter was not shared: two clocks merely disagree a little. */
#define WHOLE_TIME 0.98
#define MOST_PERIODS_PER_SAMPLE 8 /* more, and the samples do not stand for the rest */
#define PIECES_OF_A_REMAINDER 32
/* Bounds the rows that a damaged recording can cause. */
#define MOST_EXTRA_ROWS 10000000

double event_running_share(const struct profile_event *event)
{
    double share = (double)event->sums.running_time / (double)event->sums.wanted_time;
    return event->sums.wanted_time && share < WHOLE_TIME ? share : 1;
}

double event_sample_weight(const struct profile_event *event)
{
    return event->samples ? (double)event->recorded_weight * event->scale / (double)event->samples
                          : 0;
}

static uint64_t to_count(double amount)
{
    return (uint64_t)fmin(round(amount), 0x1p62);
}

/*
 * Each thread leaves a period unfinished on the CPUs that it ran on. What else the count has and
 * the samples lack are overflows that the kernel skipped, and the samples stand for those too.
 */
static void compare_count_with_samples(const struct profile *profile, struct profile_event *event)
{
    event->scale = 1 / (event_running_share(event) ?: 1);
    double sampled = (double)event->recorded_weight * event->scale,
           period = event_sample_weight(event);
    double missing = fmax((double)event->sums.count * event->scale - sampled, 0);
    double lost = fmin(missing, (double)event->sums.lost_samples * period);
    double unfinished =
        period * (double)profile->run.thread_count * (double)MIN(profile->facts.cpu_count, 2);
    event->total = to_count(sampled + missing);
    event->lost = to_count(lost);
    if (sampled)
        event->scale *=
            fmin(1 + fmax(missing - lost - unfinished, 0) / sampled, MOST_PERIODS_PER_SAMPLE);
}

static struct profile_event *event_named(const struct profile *profile,
                                         struct profile_events *events, struct map *by_name,
                                         uint64_t name)
{
    uint32_t *index = map_slot(by_name, name);
    if (*index == NONE)
        *index = vector_push(events, {profile_text(profile, (text_id)name), .sums.event = name});
    return &events->items[*index];
}

struct profile_events profile_events(const struct profile *profile)
{
    struct profile_events events = {};
    CLEANUP(map_deinit) struct map by_name = {};
    series_for (const struct event_count_row, row, &profile->series[SERIES_EVENT_COUNTS]) {
        struct event_count_row *sums = &event_named(profile, &events, &by_name, row->event)->sums;
        sums->flags |= row->flags;
        sums->count += row->count;
        sums->wanted_time += row->wanted_time;
        sums->running_time += row->running_time;
        sums->lost_samples += row->lost_samples;
    }
    series_for (const struct event_sample_row, row, &profile->series[SERIES_EVENT_SAMPLES]) {
        struct profile_event *event = event_named(profile, &events, &by_name, row->event);
        event->samples++;
        event->recorded_weight += row->weight;
    }
    vector_for (event, &events)
        compare_count_with_samples(profile, event);
    return events;
}

struct error *profile_event_find(const struct profile_events *events, const char *name,
                                 const struct profile_event **event)
{
    AUTO_BUFFER struct buffer names = {};
    size_t alike = 0;
    vector_for (each, events) {
        bool is_same = same_word(each->name, name);
        if (is_same || same_word(split_event_name(each->name).plain, name)) {
            *event = each;
            alike++;
        }
        if (is_same)
            return nullptr;
        buffer_format(&names, "%s%s", names.count ? ", " : "", each->name);
    }
    if (alike == 1)
        return nullptr;
    return names.count ? error_new("'%s' is not one event of this result.\nChoose from: %s", name,
                                   buffer_as_string(&names))
                       : error_new("this result has CPU time, and no events.\nTo sample one: dwell "
                                   "collect-with runsa --knob event-config=%s -- PROGRAM",
                                   name);
}

static void add_row(struct profile *profile, struct event_sample_row row)
{
    vector_push(&profile->sample_times,
                (uint32_t)MIN(row.time / profile->run.time_unit, UINT32_MAX));
    vector_push(&profile->sample_threads, (uint32_t)MIN(row.thread, profile->threads.count - 1));
    vector_push(&profile->sample_nodes, row.node == NONE ? STACK_DAMAGED : (uint32_t)row.node);
    vector_push(&profile->sample_weights, (uint32_t)MIN(row.weight, UINT32_MAX));
}

/* A weight has 32 bits, so a larger amount takes several rows. */
static void add_amount(struct profile *profile, struct event_sample_row row)
{
    for (; row.weight && profile->sample_nodes.count < profile->run.sample_count + MOST_EXTRA_ROWS;
         row.weight -= vector_last(&profile->sample_weights))
        add_row(profile, row);
}

static uint32_t node_standing_for(const struct profile *profile, enum function_kind kind)
{
    for (size_t node = profile->nodes.count; node-- > FIRST_NODE;) {
        uint32_t frame = profile->locations.items[profile->nodes.items[node].location].frame;
        if (profile->functions.items[profile->frames.items[frame].function].kind == kind)
            return (uint32_t)node;
    }
    return STACK_DAMAGED;
}

static void add_remainder(struct profile *profile, enum function_kind kind, uint64_t amount)
{
    uint32_t node = amount ? node_standing_for(profile, kind) : NONE;
    uint64_t step = profile->run.progress.time / PIECES_OF_A_REMAINDER;
    for (uint64_t i = 0; i < PIECES_OF_A_REMAINDER; i++)
        add_amount(profile,
                   (struct event_sample_row){step * i + step / 2, NONE, node,
                                             .weight = amount / PIECES_OF_A_REMAINDER +
                                                       (i < amount % PIECES_OF_A_REMAINDER)});
}

static void describe_samples(struct profile *profile)
{
    struct profile_run *run = &profile->run;
    AUTO_FREE uint8_t *ends = allocate(profile->nodes.count, sizeof *ends);
    for (size_t i = 0; i < profile->nodes.count; i++)
        ends[i] =
            i < FIRST_NODE ? (uint8_t)MIN(i, STACK_DAMAGED) : ends[profile->nodes.items[i].parent];
    memset(run->samples_by_end, 0, sizeof run->samples_by_end);
    double sum = 0, squares = 0;
    for (size_t i = 0; i < profile->sample_nodes.count; i++) {
        double weight = profile->sample_weights.items[i];
        run->samples_by_end[ends[profile->sample_nodes.items[i]]]++;
        sum += weight;
        squares += weight * weight;
    }
    run->sample_count = run->tick_count = profile->sample_nodes.count;
    profile->facts.interval = sum ? MAX((uint64_t)(sum / (double)run->sample_count), 1) : 1;
    run->effective_interval = sum ? (uint64_t)(squares / sum) : 1;
}

struct profile profile_of_event(const struct profile *whole, const struct profile_event *event)
{
    struct profile profile = *whole;
    profile.sample_times = profile.sample_threads = profile.sample_nodes = profile.sample_weights =
        (u32_vector){};
    profile.has_own_samples = true;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an error is never null
    profile.measure = event->sums.flags & EVENT_IS_CLOCK ? nullptr : event->name;
    AUTO_VECTOR VECTOR(struct event_sample_row) excesses = {};
    uint64_t recorded = 0, placed = 0; /* rounding the running sum keeps the total exact */
    series_for (const struct event_sample_row, each, &whole->series[SERIES_EVENT_SAMPLES]) {
        if (each->event != event->sums.event)
            continue;
        struct event_sample_row row = *each;
        recorded += row.weight;
        row.weight = subtract_or_zero(to_count((double)recorded * event->scale), placed);
        placed += row.weight;
        add_row(&profile, row);
        if ((row.weight -= vector_last(&profile.sample_weights)))
            vector_push(&excesses, row);
    }
    describe_samples(&profile);
    vector_for (excess, &excesses)
        add_amount(&profile, *excess);
    uint64_t left = subtract_or_zero(event->total, placed);
    add_remainder(&profile, FUNCTION_LOST, MIN(event->lost, left));
    add_remainder(&profile, FUNCTION_UNSAMPLED, subtract_or_zero(left, event->lost));
    return profile;
}

void profile_samples_deinit(struct profile *profile)
{
    if (!profile->has_own_samples && profile->cache.bytes.size)
        return;
    vector_deinit(&profile->sample_times);
    vector_deinit(&profile->sample_threads);
    vector_deinit(&profile->sample_nodes);
    vector_deinit(&profile->sample_weights);
}

static void measure_by(struct profile *profile, const struct profile_event *event)
{
    struct profile measured = profile_of_event(profile, event);
    profile_samples_deinit(profile);
    *profile = measured;
}

struct error *profile_measure_by(struct profile *profile, const char *name)
{
    AUTO_VECTOR struct profile_events events = profile_events(profile);
    const struct profile_event *event = nullptr;
    TRY(profile_event_find(&events, name, &event));
    measure_by(profile, event);
    return nullptr;
}

struct error *check_same_measure(const struct profile *a, const struct profile *b)
{
    const char *first = a->measure ?: "CPU time", *second = b->measure ?: "CPU time";
    if (same_word(split_event_name(first).plain, split_event_name(second).plain))
        return nullptr;
    return error_new(
        "%s measures %s, and %s measures %s.\nChoose an event that both have: --event NAME",
        a->result, first, b->result, second);
}

bool profile_is_imported(const struct profile *profile)
{
    return equal(profile->facts.sampler, SAMPLER_NAME_IMPORTED);
}

static int fitness(const struct profile_event *event)
{
    return event->samples ? 1 + !!(event->sums.flags & EVENT_IS_CLOCK) : 0;
}

void profile_choose_measure(struct profile *profile)
{
    if (!profile_is_imported(profile))
        return;
    AUTO_VECTOR struct profile_events events = profile_events(profile);
    const struct profile_event *best = nullptr;
    vector_for (event, &events)
        best = !best || fitness(event) > fitness(best) ? event : best;
    if (best)
        measure_by(profile, best);
}

uint64_t profile_sample_records(const struct profile *profile)
{
    uint64_t count = profile->has_own_samples ? 0 : profile->run.sample_count;
    AUTO_VECTOR struct profile_events events = profile_events(profile);
    vector_for (event, &events)
        count += event->sums.flags & EVENT_IS_READ_ALONG ? 0 : event->samples;
    return count;
}
