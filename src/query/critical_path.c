#include "query/critical_path.h"

#include "base/clock.h"
#include "base/sort.h"

/* The kernel ends a process's other threads about this soon after its first. */
#define ENDING_TIME (50 * MILLISECOND)
/* Up to this share of a thread's part of the path, a lack of samples is just chance. */
#define SAMPLING_SLACK 0.05
/* A thread that waited for no more than this share of a span was all but critical through it. */
#define NEGLIGIBLE_SLACK 0.1

struct wait_end {
    uint64_t time;
    const struct wait_row *row;
};

struct task {
    VECTOR(struct wait_end) waits; /* those that the walk has not passed */
    uint64_t path_time, sampled_time, preempted_time;
    uint64_t last_active;
};

/* A stretch that the path spends in one thread, between its waits. */
struct stretch {
    uint64_t begin, end;
    uint32_t task, label, kind;
};

struct walk {
    struct waits *waits;
    const struct profile *profile;
    struct cell_sums *path;
    struct task *tasks;
    VECTOR(struct stretch) stretches;
    uint32_t task;
    uint64_t time;
    /* The contended object that the path last came through, and when its waiter began to wait. */
    struct wait_cell behind;
    uint64_t behind_since;
    const struct wait_row *came_through; /* the wait that led to this thread, or null */
};

const char *path_state_name(enum path_state state)
{
    static const char *const names[PATH_STATE_COUNT] = {"running", "preempted", "waking", "blocked",
                                                        "unknown link"};
    return names[state];
}

static uint32_t task_of(const struct walk *walk, uint64_t thread)
{
    return walk->profile->threads.items[thread].task;
}

static void index_waits(struct walk *walk)
{
    for (size_t i = 0; i < walk->profile->threads.count; i++)
        walk->tasks[i].last_active = walk->profile->threads.items[i].end_time;
    for (size_t i = 0; i < wait_count(walk->waits); i++) {
        const struct wait_row *row = wait_at(walk->waits, i);
        cell_of_wait(walk->waits, row); /* an object is named after its first use */
        struct task *task =
            row->thread == NONE ? nullptr : &walk->tasks[task_of(walk, row->thread)];
        if (task && row->span)
            vector_push(&task->waits, {row->time + row->span, row});
        if (task && row->outcome == WAIT_UNFINISHED)
            task->last_active = row->time;
    }
    for (size_t i = 0; i < walk->profile->threads.count; i++)
        vector_sort_by_leading_key(&walk->tasks[i].waits);
    series_for (const struct preemption_row, row, &walk->profile->series[SERIES_PREEMPTIONS])
        if (row->thread != NONE)
            // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a row has its thread
            walk->tasks[task_of(walk, row->thread)].preempted_time += row->duration;
}

static uint32_t last_task(const struct walk *walk)
{
    uint32_t last = 0;
    for (uint32_t i = 1; i < walk->profile->threads.count; i++)
        if (task_of(walk, i) == i && walk->profile->threads.items[i].tid &&
            walk->tasks[i].last_active > walk->tasks[last].last_active + (last ? 0 : ENDING_TIME))
            last = i;
    return last;
}

static void add_stretch(struct walk *walk, uint64_t begin)
{
    uint64_t split = MIN(MAX(walk->behind_since, begin), walk->time);
    if (split < walk->time)
        vector_push(&walk->stretches,
                    {split, walk->time, walk->task, walk->behind.label, walk->behind.kind});
    if (begin < split)
        vector_push(&walk->stretches, {begin, split, walk->task, NONE, WAIT_NONE});
    walk->time = MIN(walk->time, begin);
}

static void add_wait(struct walk *walk, struct wait_cell cell, enum path_state state,
                     uint64_t begin)
{
    uint64_t span = subtract_or_zero(walk->time, begin);
    if (state == PATH_BLOCKED && begin >= walk->behind_since) {
        cell.label = walk->behind.label;
        cell.kind = walk->behind.kind;
    }
    cell.state = state;
    cell.time = shown_time(walk->waits->view, begin, span, span);
    cell_sums_add(walk->path, cell);
    walk->time -= span;
}

/* A helper that idles until it is told to end, and is then joined, has held up nothing. */
static void pass_unknown_link(struct walk *walk, struct wait_cell cell, const struct wait_row *row)
{
    const struct wait_row *back = TAKE(walk->came_through);
    bool turns_back =
        back && back->time > row->time && share_of(back->span, row->span) <= NEGLIGIBLE_SLACK;
    add_wait(walk, cell, PATH_UNKNOWN, turns_back ? back->time : row->time);
    if (turns_back)
        walk->task = task_of(walk, back->thread);
}

static void pass_wait(struct walk *walk, const struct wait_row *row)
{
    struct wait_cell cell = cell_of_wait(walk->waits, row);
    uint64_t end = row->time + row->span;
    bool was_woken = row->waker != NONE && row->outcome == WAIT_ENDED &&
                     walk->profile->threads.items[row->waker].tid;
    if (!was_woken) {
        if (cell.kind == WAIT_SLEEP || row->outcome == WAIT_TIMED_OUT)
            add_wait(walk, cell, PATH_BLOCKED, row->time);
        else
            pass_unknown_link(walk, cell, row);
        return;
    }
    uint64_t call =
        MIN(subtract_or_zero(end, row->latency), walk->profile->threads.items[row->waker].end_time);
    add_wait(walk, cell, PATH_WAKING, MAX(call, row->time));
    if (call <= row->time)
        return;
    walk->task = task_of(walk, row->waker);
    walk->came_through = row;
    if (is_contention(cell.kind)) {
        walk->behind = cell;
        walk->behind_since = row->time;
    }
}

/* NONE if it was not recorded. */
static uint32_t creator_of(const struct walk *walk, const struct map *first_by_tid,
                           const uint32_t *next_with_tid)
{
    const struct profile_thread *threads = walk->profile->threads.items,
                                *own = &threads[walk->task];
    text_id host = walk->profile->processes.items[own->process].host;
    uint32_t other =
        own->creator_tid ? map_get(first_by_tid, pair_key(host, own->creator_tid)) : NONE;
    while (other != NONE && (threads[other].start_time > own->start_time ||
                             threads[other].end_time < own->start_time))
        other = next_with_tid[other];
    return other == NONE ? NONE : threads[other].task;
}

static void walk_back(struct walk *walk)
{
    const struct profile *profile = walk->profile;
    CLEANUP(map_deinit) struct map first_by_tid = {};
    AUTO_FREE uint32_t *next_with_tid = allocate_indexes(profile->threads.count);
    for (uint32_t i = 0; i < profile->threads.count; i++) {
        const struct profile_thread *thread = &profile->threads.items[i];
        uint32_t *first = map_slot(
            &first_by_tid, pair_key(profile->processes.items[thread->process].host, thread->tid));
        next_with_tid[i] = *first;
        *first = i;
    }
    /* Creators form no ring, but in a damaged result. */
    for (size_t births = 0; walk->task != NONE && births < profile->threads.count;) {
        struct task *task = &walk->tasks[walk->task];
        if (!task->waits.count) {
            add_stretch(walk, profile->threads.items[walk->task].start_time);
            walk->task = creator_of(walk, &first_by_tid, next_with_tid);
            births++;
            continue;
        }
        struct wait_end last = task->waits.items[--task->waits.count];
        if (last.row->time < walk->time) {
            add_stretch(walk, last.time);
            pass_wait(walk, last.row);
        }
    }
}

static void add_samples(struct walk *walk, struct cell_sums *running)
{
    const struct view *view = walk->waits->view;
    const struct profile *profile = walk->profile;
    vector_sort_by_leading_key(&walk->stretches);
    vector_for (stretch, &walk->stretches) {
        uint64_t span = stretch->end - stretch->begin;
        walk->tasks[stretch->task].path_time += shown_time(view, stretch->begin, span, span);
    }
    for (size_t i = 0; i < profile->sample_nodes.count; i++) {
        /* The time of a sample is rounded down. */
        uint64_t time = profile->sample_times.items[i] * profile->run.time_unit +
                        (i < profile->run.sample_count ? profile->facts.time_unit / 2 : 0);
        size_t before = vector_count_up_to(&walk->stretches, begin, time);
        const struct stretch *stretch = before ? &walk->stretches.items[before - 1] : nullptr;
        uint32_t thread = profile->sample_threads.items[i],
                 stack = view->unfiltered_stack_of_node[profile->sample_nodes.items[i]];
        if (!stretch || time >= stretch->end || task_of(walk, thread) != stretch->task ||
            !shown_share(view, time, 0))
            continue;
        walk->tasks[stretch->task].sampled_time += profile->sample_weights.items[i];
        cell_sums_add(running,
                      (struct wait_cell){view->stacks.items[stack].frame, stack, thread, NONE, NONE,
                                         stretch->label, stretch->kind, WAIT_ENDED, PATH_RUNNING,
                                         profile->sample_weights.items[i], 0});
    }
}

/* What samples do not cover was spent waiting for a CPU, or in waits too brief to be told singly.
 */
static void explain_stretches(struct walk *walk)
{
    CLEANUP(cell_sums_deinit) struct cell_sums running = {};
    add_samples(walk, &running);
    for (uint32_t i = 0; i < walk->profile->threads.count; i++) {
        struct task *task = &walk->tasks[i];
        uint64_t rest = subtract_or_zero(task->path_time, task->sampled_time);
        struct wait_cell cell = {
            NONE, NONE,      i,          NONE,           NONE,
            NONE, WAIT_NONE, WAIT_ENDED, PATH_PREEMPTED, MIN(rest, task->preempted_time),
            0};
        if (cell.time)
            cell_sums_add(walk->path, cell);
        task->path_time -= cell.time;
        cell.state = PATH_UNKNOWN;
        cell.time = rest - cell.time;
        if (share_of(cell.time, task->path_time) > SAMPLING_SLACK) {
            cell_sums_add(walk->path, cell);
            task->path_time -= cell.time;
        }
    }
    vector_for (cell, &running.cells) {
        const struct task *task = &walk->tasks[task_of(walk, cell->thread)];
        cell->time = (uint64_t)((double)cell->time * share_of(task->path_time, task->sampled_time));
        cell_sums_add(walk->path, *cell);
    }
}

void find_critical_path(struct waits *waits, struct cell_sums *path)
{
    const struct profile *profile = waits->view->profile;
    AUTO_FREE struct task *tasks = allocate(profile->threads.count, sizeof *tasks);
    struct walk walk = {waits, profile, path, tasks, .behind_since = UINT64_MAX};
    index_waits(&walk);
    walk.task = last_task(&walk);
    walk.time = profile->threads.items[walk.task].end_time;
    walk_back(&walk);
    explain_stretches(&walk);
    for (size_t i = 0; i < profile->threads.count; i++)
        vector_deinit(&tasks[i].waits);
    vector_deinit(&walk.stretches);
}
