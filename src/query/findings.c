#include "query/findings.h"

#include <inttypes.h>

#include "base/clock.h"
#include "query/critical_path.h"
#include "query/deadlock.h"
#include "query/regions.h"
#include "query/user_code.h"

#define MOST_FINDINGS 5
#define NOTABLE_SHARE 0.03 /* of the elapsed time */
#define FRAMES_OF_A_DEADLOCK 12

struct inquiry {
    struct findings *findings;
    struct waits *waits;
    const struct view *view;
    struct cell_sums path;
    uint64_t least_time;
    uint64_t contended_time; /* that findings have accounted for */
};

#define SAY(inquiry, ...) arena_format(&(inquiry)->findings->strings, __VA_ARGS__)

static void add(struct inquiry *inquiry, uint64_t time, const char *text)
{
    if (time >= inquiry->least_time)
        vector_push(&inquiry->findings->list, {text, nullptr, time});
}

static const char *text_of(struct inquiry *inquiry, const struct wait_cell *cell, enum key_id key)
{
    struct value value = wait_cell_value(inquiry->waits, cell, key);
    return value.kind == VALUE_TEXT ? arena_string(&inquiry->findings->strings, value.text)
                                    : "unknown code";
}

static struct key_list one_key(enum key_id key)
{
    return (struct key_list){{&group_keys[key]}, 1};
}

static void describe_stuck_thread(struct inquiry *inquiry, struct buffer *out,
                                  const struct wait_row *row)
{
    struct wait_cell cell = cell_of_wait(inquiry->waits, row);
    buffer_format(out, "%s%s waits ", out->count ? "\n" : "", text_of(inquiry, &cell, KEY_THREAD));
    if (cell.kind == WAIT_JOIN)
        buffer_format(out, "for the end of %s", text_of(inquiry, &cell, KEY_HOLDER_THREAD));
    else
        buffer_format(out, "for %s%s, held by %s", text_of(inquiry, &cell, KEY_SYNC_OBJECT),
                      row->name ? "" : SAY(inquiry, " at %#" PRIx64, row->object),
                      text_of(inquiry, &cell, KEY_HOLDER_THREAD));
    if (cell.holder_stack != NONE && inquiry->waits->user_frames[cell.holder_stack] != NONE) {
        buffer_text(out, " since ");
        describe_frame(out, inquiry->view, inquiry->waits->user_frames[cell.holder_stack]);
    }
    if (cell.frame == NONE)
        return;
    buffer_text(out, "\n  at ");
    describe_frame(out, inquiry->view, cell.frame);
    buffer_text(out, "\n  in ");
    describe_stack(out, inquiry->view, cell.stack, FRAMES_OF_A_DEADLOCK);
}

static void find_a_deadlock(struct inquiry *inquiry)
{
    AUTO_VECTOR struct wait_ring ring = find_deadlock(inquiry->waits);
    if (!ring.count)
        return;
    AUTO_BUFFER struct buffer details = {};
    vector_for (row, &ring)
        describe_stuck_thread(inquiry, &details, *row);
    double seconds = to_seconds(deadlock_time(&ring));
    const char *text =
        ring.count == 1
            ? SAY(inquiry, "Deadlock: a thread had been waiting for itself for %.3f s.", seconds)
            : SAY(inquiry, "Deadlock: %zu threads had been waiting for each other for %.3f s.",
                  ring.count, seconds);
    vector_push(&inquiry->findings->list, {text, SAY(inquiry, "%s", buffer_as_string(&details)),
                                           deadlock_time(&ring) * ring.count});
}

static void find_contention(struct inquiry *inquiry)
{
    struct key_list keys = one_key(KEY_SYNC_OBJECT);
    AUTO_VECTOR struct wait_cells objects = group_waits(inquiry->waits, &keys);
    vector_for (object, &objects) {
        if (!is_contention(object->kind) || object->kind == WAIT_OPENMP_BARRIER ||
            object->time < inquiry->least_time)
            continue;
        uint64_t on_path = 0;
        vector_for (cell, &inquiry->path.cells)
            on_path += cell->label == object->label && cell->kind == object->kind ? cell->time : 0;
        inquiry->contended_time += object->time;
        const char *effect =
            on_path < MILLISECOND
                ? ""
                : SAY(inquiry, " The critical path spends %.3f s behind it.", to_seconds(on_path));
        add(inquiry, object->time,
            SAY(inquiry, "Threads waited %.3f s for %s, mostly in %s while %s %s.%s",
                to_seconds(object->time), text_of(inquiry, object, KEY_SYNC_OBJECT),
                text_of(inquiry, object, KEY_FUNCTION), text_of(inquiry, object, KEY_HOLDER),
                is_lock(object->kind) ? "held it" : "came last", effect));
    }
}

static void find_imbalance(struct inquiry *inquiry)
{
    CLEANUP(regions_deinit) struct regions regions;
    regions_init(&regions, inquiry->view);
    vector_for (region, &regions.list) {
        inquiry->contended_time += region->imbalance;
        add(inquiry, region->imbalance,
            SAY(inquiry,
                "The threads of %s waited %.3f s at barriers. Even shares of the work would save "
                "%.3f s of its %.3f s.",
                region->name, to_seconds(region->imbalance),
                to_seconds(region->imbalance) / (double)MAX(region->most_threads, 1),
                to_seconds(region->elapsed_time)));
    }
}

static void find_serial_code(struct inquiry *inquiry, const struct concurrency *concurrency,
                             size_t threads)
{
    struct key_list keys = one_key(KEY_FUNCTION);
    AUTO_VECTOR struct idle_groups groups = group_by_idleness(concurrency, &keys);
    const struct idle_group *top = nullptr;
    uint64_t serial = 0;
    vector_for (group, &groups) {
        serial += group->serial_time;
        top = top && top->serial_time >= group->serial_time ? top : group;
    }
    uint64_t others = subtract_or_zero(MIN(threads, concurrency->cpus), 1);
    if (top)
        add(inquiry, subtract_or_zero(serial * others, inquiry->contended_time),
            SAY(inquiry, "For %.3f s only one thread was busy, of %u CPUs; %.3f s of that in %s.",
                to_seconds(serial), concurrency->cpus, to_seconds(top->serial_time),
                view_function_of(inquiry->view, top->subject.frame)->name));
}

static void find_blocking(struct inquiry *inquiry)
{
    struct key_list keys = one_key(KEY_FUNCTION);
    AUTO_VECTOR struct wait_cells steps = group_cells(inquiry->waits, &inquiry->path, &keys);
    vector_for (step, &steps)
        if (step->state == PATH_UNKNOWN && step->kind == WAIT_IO)
            add(inquiry, step->time,
                SAY(inquiry,
                    "The critical path waits %.3f s for I/O in %s. Whether for a device or for "
                    "another thread or process is not known.",
                    to_seconds(step->time), text_of(inquiry, step, KEY_FUNCTION)));
        else if (step->state == PATH_BLOCKED)
            add(inquiry, step->time,
                SAY(inquiry,
                    "The critical path is blocked for %.3f s in %s, by sleeps or timeouts.",
                    to_seconds(step->time), text_of(inquiry, step, KEY_FUNCTION)));
}

static void find_lost_cpu_time(struct inquiry *inquiry, const struct thread_lives *lives,
                               uint32_t cpus)
{
    uint64_t preempted = 0, spinning = 0;
    vector_for (life, lives) {
        preempted += life->times[STATE_PREEMPTED];
        spinning += life->times[STATE_SPINNING];
    }
    add(inquiry, preempted,
        SAY(inquiry,
            "Threads were ready to run, and had no CPU, for %.3f s: too many, of this program or "
            "others, share %u CPUs.",
            to_seconds(preempted), cpus));
    add(inquiry, subtract_or_zero(spinning, inquiry->contended_time),
        SAY(inquiry, "Threads kept a CPU busy for %.3f s while they waited.",
            to_seconds(spinning)));
}

static int by_time_at_stake(const void *a, const void *b)
{
    const struct finding *left = a, *right = b;
    return COMPARE(right->details != nullptr, left->details != nullptr)
               ?: COMPARE(right->time, left->time);
}

void findings_init(struct findings *findings, struct waits *waits,
                   const struct concurrency *concurrency, const struct thread_lives *lives)
{
    *findings = (struct findings){};
    struct inquiry inquiry = {
        findings, waits, waits->view,
        .least_time =
            MAX((uint64_t)(NOTABLE_SHARE * (double)concurrency->elapsed_time), 5 * MILLISECOND)};
    find_critical_path(waits, &inquiry.path);
    find_a_deadlock(&inquiry);
    find_contention(&inquiry);
    find_imbalance(&inquiry);
    find_serial_code(&inquiry, concurrency, lives->count);
    find_blocking(&inquiry);
    find_lost_cpu_time(&inquiry, lives, concurrency->cpus);
    cell_sums_deinit(&inquiry.path);
    vector_sort(&findings->list, by_time_at_stake);
    findings->list.count = MIN(findings->list.count, MOST_FINDINGS);
}

void findings_deinit(struct findings *findings)
{
    vector_deinit(&findings->list);
    arena_deinit(&findings->strings);
}
