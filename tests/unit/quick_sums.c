/* The shortcuts through a large profile, against plain loops over its samples. */
#include "base/clock.h"
#include "query/branches.h"
#include "query/lanes.h"
#include "unit.h"

#define FUNCTIONS 12
#define NODES 300
#define THREADS 40
#define SAMPLES 650000 /* three stages */
#define UNIT MICROSECOND
#define RUN_TIME (SAMPLES * 10 * UNIT)

static text_id add_text(struct profile *profile, const char *text)
{
    size_t size = strlen(text) + 1;
    memcpy(vector_extend(&profile->strings, size), text, size);
    return (text_id)(profile->strings.count - size);
}

/* Function 0 spins. As in a real one, the samples are nearly in order, but for those at the end. */
static void make_profile(struct profile *profile)
{
    *profile = (struct profile){.facts.interval = UNIT};
    profile->run.time_unit = UNIT;
    profile->run.progress.time = RUN_TIME;
    add_text(profile, "");
    vector_extend(&profile->modules, 1);
    vector_extend(&profile->files, 1);
    vector_extend(&profile->processes, 1);
    for (uint32_t i = 0; i < FUNCTIONS; i++) {
        text_id name = add_text(profile, i ? (char[]){(char)('a' + i), 0} : "pthread_spin_lock");
        vector_push(&profile->functions, {.name = name, .label = name});
        vector_push(&profile->frames, {.function = i, .host = NONE});
        vector_push(&profile->locations, {.frame = i});
    }
    vector_push(&profile->nodes, {NONE, NONE});
    for (uint32_t i = 1; i < NODES; i++)
        vector_push(&profile->nodes,
                    {(uint32_t)random_below(i), (uint32_t)random_below(FUNCTIONS)});
    for (uint32_t i = 0; i < THREADS; i++)
        vector_push(&profile->threads,
                    {.task = i, .plain = i, .name = add_text(profile, i < 3 ? "few" : "many")});
    for (uint32_t i = 0; i < SAMPLES; i++) {
        uint64_t time =
            i < SAMPLES - 500 ? 10 * i + random_below(900) : random_below(RUN_TIME / UNIT + 9000);
        vector_push(&profile->sample_times, (uint32_t)time);
        vector_push(&profile->sample_threads, (uint32_t)random_below(THREADS));
        vector_push(&profile->sample_nodes, 1 + (uint32_t)random_below(NODES - 1));
        vector_push(&profile->sample_weights, (uint32_t)random_below(2000));
    }
}

static void choose_filters(struct view_options *options, int round)
{
    options->filters.count = 0;
    options->begin_time = round % 4 ? random_below(RUN_TIME) : 0;
    options->end_time = round % 5 ? options->begin_time + 1 + random_below(RUN_TIME) : 0;
    if (round % 3 == 1)
        vector_push(&options->filters, {&group_keys[KEY_THREAD], "few", round % 2});
    if (round % 6 == 2)
        vector_push(&options->filters, {&group_keys[KEY_FUNCTION], "c", true});
}

static void check_threads(struct view *view, uint64_t times[THREADS][2])
{
    CLEANUP(lane_grid_deinit) struct lane_grid grid;
    lane_grid_init(&grid, view);
    for (int uses_grid = 0; uses_grid < 2; uses_grid++) {
        view->grid = uses_grid ? &grid : nullptr;
        AUTO_VECTOR struct groups groups =
            group_samples(view, &(struct key_list){{&group_keys[KEY_THREAD]}, 1});
        uint64_t found[THREADS][2] = {};
        vector_for (group, &groups) {
            found[group->subject.thread][0] = group->by_activity[ACTIVITY_EFFECTIVE];
            found[group->subject.thread][1] = group->by_activity[ACTIVITY_SPIN];
        }
        assert_memory_equal(found, times, sizeof found);
    }
    view->grid = nullptr;
}

static void check_totals(const struct view *view)
{
    uint64_t totals[FUNCTIONS] = {};
    for (uint32_t i = 0; i < view->stacks.count; i++) {
        unsigned on_stack = 0;
        for (uint32_t at = i; at != NONE; at = view->stacks.items[at].parent)
            on_stack |= 1u << view_leaf(view, at)->function;
        for (int function = 0; function < FUNCTIONS; function++)
            totals[function] += on_stack >> function & 1 ? view->self_times[i] : 0;
    }
    CLEANUP(stack_index_deinit) struct stack_index index;
    stack_index_init(&index, view, nullptr);
    AUTO_FREE struct function_time *times = sum_functions(&index, FUNCTIONS);
    for (uint32_t function = 0; function < FUNCTIONS; function++) {
        assert_int_equal(times[function].total, totals[function]);
        struct branch_request request = {function % 2, function, .most_children = FUNCTIONS,
                                         .most_branches = SIZE_MAX};
        AUTO_VECTOR struct branches branches = grow_branches(&index, 1, FUNCTIONS, &request);
        uint64_t ends = 0;
        vector_for (branch, &branches)
            ends += branch->self_times[0];
        assert_int_equal(branches.items->times[0], totals[function]);
        assert_int_equal(ends, totals[function]);
    }
}

TEST(a_view_filtered_again_has_the_sums_of_its_samples)
{
    CLEANUP(profile_deinit) struct profile profile;
    make_profile(&profile);
    struct view_options options = {};
    CLEANUP(view_deinit) struct view view;
    view_init(&view, &profile, &options);
    assert_true(view.totals.stage_count > 2);
    for (int round = 0; round < 12; round++) {
        choose_filters(&options, round);
        view_filter_again(&view);
        AUTO_FREE uint64_t *by_stack = allocate(view.stacks.count, sizeof *by_stack);
        uint64_t by_thread[THREADS][2] = {};
        for (size_t i = 0; i < SAMPLES; i++) {
            uint32_t stack = view_sample_stack(&view, i), weight = profile.sample_weights.items[i];
            if (stack == NONE)
                continue;
            by_stack[stack] += weight;
            by_thread[profile.sample_threads.items[i]][!view_leaf(&view, stack)->function] +=
                weight;
        }
        assert_memory_equal(view.self_times, by_stack, view.stacks.count * sizeof *by_stack);
        check_threads(&view, by_thread);
        check_totals(&view);
    }
    vector_deinit(&options.filters);
}

TEST(lanes_have_the_time_of_their_bins_at_any_zoom)
{
    CLEANUP(profile_deinit) struct profile profile;
    make_profile(&profile);
    CLEANUP(view_deinit) struct view view;
    view_init(&view, &profile, &(struct view_options){});
    CLEANUP(lane_grid_deinit) struct lane_grid grid;
    lane_grid_init(&grid, &view);
    uint32_t lanes[THREADS];
    for (uint32_t i = 0; i < THREADS; i++)
        lanes[i] = i % 3 < 2 ? i % 3 : NONE;
    for (uint64_t length = RUN_TIME; length > 100 * UNIT; length /= 4) {
        uint64_t begin = random_below(RUN_TIME - length + 1);
        struct time_bins bins = lane_bins(&grid, begin, begin + length, 300);
        uint64_t end = bins.start + bins.count * bins.width;
        assert_true(bins.start <= begin && end >= begin + length && bins.count <= 300);
        AUTO_FREE struct lane_cell *expected = allocate(2 * bins.count, sizeof *expected);
        for (size_t i = 0; i < SAMPLES; i++) {
            uint64_t time = MIN(profile.sample_times.items[i] * UNIT, RUN_TIME - 1);
            uint32_t lane = lanes[profile.sample_threads.items[i]];
            bool spins = !view_leaf(&view, view_sample_stack(&view, i))->function;
            if (lane != NONE && time >= bins.start && time < end)
                expected[(time - bins.start) / bins.width * 2 + lane].by_activity[spins] +=
                    profile.sample_weights.items[i];
        }
        AUTO_FREE struct lane_cell *cells = sum_lanes(&grid, lanes, 2, bins);
        assert_memory_equal(cells, expected, 2 * bins.count * sizeof *cells);
    }
}
