#include "collect/wait_log.h"

#include <inttypes.h>

#include "base/sort.h"
#include "collect/blocked_time.h"
#include "collect/globals.h"

#define MOST_GIVEN_NAMES 100000
#define MOST_RELEASES_KEPT 4096
#define MOST_HOLDERS_PER_WAIT 8
#define FARTHEST_LIKE_RELEASE 64

void wait_log_name_object(struct wait_log *log, const struct process *process, uint64_t object,
                          const char *name)
{
    uint64_t key = address_key(process->pid, object);
    if (map_get(&log->name_by_object, key) != NONE)
        map_remove(&log->name_by_object, key);
    if (*name && MAX(log->name_by_object.count, log->given_names.values.count) < MOST_GIVEN_NAMES)
        *map_slot(&log->name_by_object, key) = intern_string(&log->given_names, name);
}

static uint64_t name_of(struct wait_log *log, const struct process *process, uint64_t object)
{
    struct recorder *recorder = log->tree->recorder;
    uint32_t given = map_get(&log->name_by_object, address_key(process->pid, object));
    if (given != NONE)
        return recorder_text(recorder, interned(&log->given_names, given));
    struct global global;
    if (!object || !global_find(&process->space, object, &global) || !global.name)
        return 0;
    AUTO_FREE char *inside =
        global.offset ? string_format("%s+%" PRIu64, global.name, global.offset) : nullptr;
    return recorder_text(recorder, inside ?: global.name);
}

struct wait_row wait_log_describe(struct wait_log *log, struct thread *thread,
                                  const struct wire_wait *told, uint64_t end, uint32_t node)
{
    uint64_t begin = MAX(subtract_or_zero(told->begin, log->origin), log->counts_from);
    return (struct wait_row){
        .time = begin,
        .span = subtract_or_zero(end, begin),
        .thread = tasks_record_id(log->tasks, thread),
        .kind = told->kind,
        .outcome = told->outcome,
        .object = told->object,
        .name = name_of(log, thread->process, told->object),
        .origin = stack_tree_place(log->tree, thread->process, told->origin),
        .node = node,
        .waker = NONE,
        .waker_node = NONE,
    };
}

/* Who made a release, with a node for just its site. */
static struct release wait_log_releaser(struct wait_log *log, const struct wire_release *told)
{
    struct thread *thread = tasks_find(log->tasks, told->task.tid);
    if (!thread)
        return (struct release){.thread = NONE, .node = NONE};
    return (struct release){subtract_or_zero(told->time, log->origin), told->task.pid,
                            tasks_record_id(log->tasks, thread),
                            stack_tree_place(log->tree, thread->process, told->site.pc),
                            told->site};
}

void wait_log_add_wait(struct wait_log *log, struct thread *thread, const struct wire_wait *told,
                       uint64_t end, uint32_t node)
{
    uint64_t begin = subtract_or_zero(told->begin, log->origin);
    blocked_time_explain(&thread->waits, begin);
    if (log->is_paused || end < log->counts_from || !told->kind || told->kind >= WAIT_KIND_COUNT)
        return;
    struct wait_row row = wait_log_describe(log, thread, told, end, node);
    row.duration = subtract_or_zero(MIN(told->duration, MAX(end, LONG_WAIT)), row.time - begin);
    row.count = (uint32_t)told->count;
    vector_push(&log->ended,
                {row, thread->process->pid, wait_log_releaser(log, &told->last), told->is_shared});
}

static struct object_releases *releases_of(const struct wait_log *log, uint64_t object)
{
    uint32_t index = map_get(&log->by_object, object);
    return index == NONE ? nullptr : &log->objects.items[index];
}

static void forget_releases(struct wait_log *log, bool keeps_awaited)
{
    map_deinit(&log->by_object);
    size_t kept = 0;
    vector_for (each, &log->objects) {
        if (!keeps_awaited || !each->is_awaited) {
            vector_deinit(&each->releases);
            continue;
        }
        size_t dropped = subtract_or_zero(each->releases.count, MOST_RELEASES_KEPT);
        each->releases.count -= dropped;
        memmove(each->releases.items, each->releases.items + dropped,
                each->releases.count * sizeof *each->releases.items);
        each->is_awaited = false;
        *map_slot(&log->by_object, each->object) = (uint32_t)kept;
        log->objects.items[kept++] = *each;
    }
    log->objects.count = kept;
}

static void keep_to_segment(struct wait_log *log)
{
    if (log->segment != log->tree->recorder->segment)
        forget_releases(log, false);
    log->segment = log->tree->recorder->segment;
}

void wait_log_add_release(struct wait_log *log, struct thread *thread,
                          const struct wire_release *told, enum stack_end end)
{
    if (end == STACK_END_COUNT)
        return;
    keep_to_segment(log);
    struct wire_site site = told->site;
    stack_tree_add_departed_frame(log->tree, thread->process, site.pc, site.sp, site.fp);
    struct release release = {subtract_or_zero(told->time, log->origin), thread->process->pid,
                              tasks_record_id(log->tasks, thread),
                              stack_tree_commit(log->tree, end), site};
    uint32_t *index = map_slot(&log->by_object, told->object);
    if (*index == NONE)
        *index = vector_push(&log->objects, {.object = told->object});
    vector_push(&log->objects.items[*index].releases, release);
}

static bool are_both_readers(const struct release *release, const struct ended_wait *wait)
{
    return release->site.is_shared && wait->is_shared;
}

/* One address is one object in two processes only if one of them is seen to wake the other. */
static bool concerns(const struct release *release, const struct ended_wait *wait)
{
    return release->thread != wait->row.thread && !are_both_readers(release, wait) &&
           (release->pid == wait->pid || (wait->last.pid && wait->last.pid != wait->pid));
}

/* When releases are sampled, a near one from the same place and depth lends its callers. */
static uint32_t node_of_like_release(const struct object_releases *object,
                                     const struct release *last)
{
    size_t count = object ? object->releases.count : 0;
    size_t after = object ? vector_count_up_to(&object->releases, time, last->time) : 0;
    for (size_t step = 0; step < FARTHEST_LIKE_RELEASE; step++) {
        size_t at = step % 2 ? after + step / 2 : after - 1 - step / 2;
        const struct release *other = at < count ? &object->releases.items[at] : nullptr;
        if (other && other->site.pc == last->site.pc && other->site.sp == last->site.sp)
            return other->node;
    }
    return last->node;
}

struct share {
    struct release release;
    uint64_t time;
};

struct shares {
    struct share items[MOST_HOLDERS_PER_WAIT];
    size_t count;
    uint64_t until;
};

/* The latest holder comes last. */
static void add_share(struct shares *shares, struct release release, uint64_t until)
{
    size_t at = 0;
    while (at < MIN(shares->count, MOST_HOLDERS_PER_WAIT - 1) &&
           shares->items[at].release.node != release.node)
        at++;
    struct share share = {release, subtract_or_zero(until, shares->until)};
    if (at < shares->count) {
        share.time += shares->items[at].time;
        shares->items[at] = shares->items[--shares->count];
    }
    shares->items[shares->count++] = share;
    shares->until = MAX(shares->until, until);
}

/* Each stretch of a wait for a lock belongs to whoever released it at that stretch's end. */
static void share_out(const struct wait_log *log, const struct ended_wait *wait,
                      struct shares *shares)
{
    const struct wait_row *row = &wait->row;
    const struct object_releases *object = row->object ? releases_of(log, row->object) : nullptr;
    uint64_t end = row->time + row->span;
    for (size_t i = object ? vector_count_up_to(&object->releases, time, row->time) : 0;
         object && i < object->releases.count && object->releases.items[i].time <= end; i++) {
        const struct release *release = &object->releases.items[i];
        if (!concerns(release, wait))
            continue;
        if (!is_lock(row->kind))
            *shares = (struct shares){.until = row->time};
        add_share(shares, *release, release->time);
    }
    struct release last = wait->last;
    bool is_holder_now = row->outcome == WAIT_UNFINISHED;
    if (last.thread != NONE && !are_both_readers(&last, wait) &&
        (is_holder_now || last.thread != row->thread) &&
        (!shares->count || is_holder_now || last.time > shares->until)) {
        last.node = node_of_like_release(object, &last);
        if (!is_lock(row->kind))
            *shares = (struct shares){.until = row->time};
        add_share(shares, last, is_holder_now ? end : MIN(last.time, end));
    }
}

static void settle(struct wait_log *log, const struct ended_wait *wait)
{
    struct wait_row row = wait->row;
    struct shares shares = {.until = row.time};
    if (is_lock(row.kind) || row.outcome != WAIT_TIMED_OUT)
        share_out(log, wait, &shares);
    uint64_t end = row.time + row.span, duration_left = row.duration;
    size_t longest = 0; /* it gets the count */
    for (size_t i = 1; i < shares.count; i++)
        longest = shares.items[i].time >= shares.items[longest].time ? i : longest;
    for (size_t i = 0; i + 1 < shares.count; i++) {
        struct wait_row part = row;
        part.span = shares.items[i].time;
        part.duration = MIN((uint64_t)((double)wait->row.duration * (double)part.span /
                                       (double)MAX(wait->row.span, 1)),
                            duration_left);
        part.count = i == longest ? row.count : 0;
        row.count -= part.count;
        part.outcome = WAIT_ENDED;
        part.waker = shares.items[i].release.thread;
        part.waker_node = shares.items[i].release.node;
        row_buffer_add(log->rows, SERIES_WAITS, &part);
        row.time += part.span;
        duration_left -= part.duration;
    }
    row.span = end - row.time;
    row.duration = duration_left;
    if (shares.count) {
        row.waker = shares.items[shares.count - 1].release.thread;
        row.waker_node = shares.items[shares.count - 1].release.node;
        row.latency = end - shares.until;
    }
    row_buffer_add(log->rows, SERIES_WAITS, &row);
}

/* It shows what a thread was waiting for, should the collector be killed. */
static void record_open_wait(struct wait_log *log, struct thread *thread, bool is_last)
{
    struct thread_waits *waits = &thread->waits;
    const struct open_wait *open = &waits->open;
    uint64_t segment = log->tree->recorder->segment;
    uint64_t begin = is_last || log->is_paused || !open->stack.era ? 0 : open->told.begin;
    struct object_releases *object =
        open->told.begin ? releases_of(log, open->told.object) : nullptr;
    if (object)
        object->is_awaited = true;
    if (begin == waits->recorded_begin &&
        (!begin || (waits->recorded_segment == segment &&
                    waits->recorded_holder == open->told.last.task.tid)))
        return;
    struct wire_wait told =
        begin ? open->told : (struct wire_wait){.begin = waits->recorded_begin + MICROSECOND};
    struct wait_row row = wait_log_describe(
        log, thread, &told, 0, begin ? stack_tree_restore(log->tree, &open->stack) : NONE);
    struct release holder = wait_log_releaser(log, &told.last);
    row.waker = holder.thread;
    row.waker_node = holder.node;
    row_buffer_add(log->rows, SERIES_OPEN_WAITS, &row);
    waits->recorded_begin = begin;
    waits->recorded_segment = segment;
    waits->recorded_holder = told.last.task.tid;
}

void wait_log_flush(struct wait_log *log, bool is_last)
{
    keep_to_segment(log);
    vector_for (object, &log->objects)
        vector_sort_by_leading_key(&object->releases);
    vector_for (wait, &log->ended)
        settle(log, wait);
    log->ended.count = 0;
    vector_for (thread, &log->tasks->threads)
        record_open_wait(log, *thread, is_last);
    forget_releases(log, true);
}

void wait_log_deinit(struct wait_log *log)
{
    forget_releases(log, false);
    vector_deinit(&log->objects);
    vector_deinit(&log->ended);
    map_deinit(&log->name_by_object);
    intern_table_deinit(&log->given_names);
}
