#include "query/regions.h"
#include "report/threading_reports.h"

#define TOP_OBJECTS 5

static void add_states(struct summary *summary, const struct thread_lives *lives)
{
    static const char *const names[STATE_COUNT][2] = {
        {"Running", "running_seconds"},
        {"Spinning", "spinning_seconds"},
        {"Preempted", "preempted_seconds"},
        {"Blocked on Locks", "lock_seconds"},
        {"Blocked on Conditions", "condition_seconds"},
        {"Blocked at Barriers", "barrier_seconds"},
        {"Blocked in Joins", "join_seconds"},
        {"Blocked in I/O", "io_seconds"},
        {"Sleeping", "sleep_seconds"},
        {"Blocked Otherwise", "other_blocked_seconds"},
        {"Paused", "paused_thread_seconds"},
    };
    struct thread_life all = {};
    vector_for (life, lives) {
        all.lifetime += life->lifetime;
        for (int state = 0; state < STATE_COUNT; state++)
            all.times[state] += life->times[state];
    }
    summary_add(summary, 0, "Thread States", nullptr, BLANK_VALUE);
    summary_add(summary, 1, "Thread Lifetimes", "thread_seconds", time_value(all.lifetime));
    for (int state = 0; state < STATE_COUNT; state++)
        summary_add(summary, 2, all.times[state] > all.lifetime / 1000 ? names[state][0] : nullptr,
                    names[state][1], time_value(all.times[state]));
}

static void add_top_objects(struct summary *summary, struct waits *waits)
{
    AUTO_VECTOR struct wait_cells objects =
        group_waits(waits, &(struct key_list){{&group_keys[KEY_SYNC_OBJECT]}, 1});
    uint64_t time = 0, count = 0;
    vector_for (object, &objects) {
        time += object->time;
        count += object->count;
    }
    summary_add(summary, 0, "Top Waiting Objects", nullptr, BLANK_VALUE);
    summary_add(summary, 1, "Wait Count", "wait_count", count_value(count));
    summary_add(summary, 1, "Wait Time", "wait_seconds", time_value(time));
    for (size_t i = 0; i < MIN(objects.count, TOP_OBJECTS); i++)
        summary_add(summary, 2,
                    arena_string(&summary->strings,
                                 wait_cell_value(waits, &objects.items[i], KEY_SYNC_OBJECT).text),
                    nullptr, time_value(objects.items[i].time));
}

static void add_utilization(struct summary *summary, const struct concurrency *concurrency)
{
    static const char *const keys[UTILIZATION_COUNT] = {
        "idle_seconds", "poor_seconds", "ok_seconds", "ideal_seconds", "over_seconds"};
    uint64_t times[UTILIZATION_COUNT] = {};
    for (size_t level = 0; level < concurrency->elapsed_by_level.count; level++)
        times[utilization_of(concurrency, level)] += concurrency->elapsed_by_level.items[level];
    summary_add(
        summary, 0, "Effective CPU Utilization", "cpu_utilization",
        percent_value(concurrency->effective_time, concurrency->elapsed_time * concurrency->cpus));
    for (int each = 0; each < UTILIZATION_COUNT; each++)
        summary_add(summary, 1, times[each] ? utilization_name(each) : nullptr, keys[each],
                    time_value(times[each]));
}

static void add_openmp(struct summary *summary, const struct view *view)
{
    CLEANUP(regions_deinit) struct regions regions;
    regions_init(&regions, view);
    uint64_t gain = 0;
    vector_for (region, &regions.list)
        gain += region->gain;
    summary_add(summary, 0, "OpenMP Analysis", nullptr, BLANK_VALUE);
    summary_add(summary, 1, "Serial Time (outside parallel regions)", "openmp_serial_seconds",
                time_value(regions.serial_time));
    summary_add(summary, 1, "OpenMP Potential Gain", "openmp_gain_seconds", time_value(gain));
}

void add_threading_metrics(struct summary *summary, const struct view *view)
{
    if (!has_waits(view->profile))
        return;
    CLEANUP(waits_deinit) struct waits waits;
    waits_init(&waits, view);
    CLEANUP(concurrency_deinit) struct concurrency concurrency;
    concurrency_init(&concurrency, view);
    AUTO_VECTOR struct thread_lives lives = find_thread_lives(&waits);
    add_top_objects(summary, &waits);
    add_states(summary, &lives);
    add_utilization(summary, &concurrency);
    if (has_regions(view->profile))
        add_openmp(summary, view);
    findings_init(&summary->findings, &waits, &concurrency, &lives);
}
