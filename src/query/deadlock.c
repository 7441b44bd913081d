#include "query/deadlock.h"

#include "base/clock.h"

/* Holders are read one after another, so a younger ring may never have been one. */
#define YOUNGEST_DEADLOCK (20 * MILLISECOND)

uint64_t deadlock_time(const struct wait_ring *ring)
{
    uint64_t time = ring->count ? UINT64_MAX : 0;
    vector_for (row, ring)
        time = MIN(time, (*row)->span);
    return time;
}

struct wait_ring find_deadlock(const struct waits *waits)
{
    const struct profile *profile = waits->view->profile;
    const struct profile_thread *threads = profile->threads.items;
    AUTO_FREE const struct wait_row **stuck = allocate(profile->threads.count, sizeof(void *));
    for (size_t i = 0; i < wait_count(waits); i++) {
        const struct wait_row *row = wait_at(waits, i);
        if (row->outcome == WAIT_UNFINISHED && row->thread != NONE && row->waker != NONE &&
            row->span >= YOUNGEST_DEADLOCK && (is_lock(row->kind) || row->kind == WAIT_JOIN))
            stuck[threads[row->thread].task] = row;
    }
    AUTO_FREE uint32_t *reached_from = allocate_indexes(profile->threads.count);
    struct wait_ring longest = {};
    for (uint32_t start = 0; start < profile->threads.count; start++) {
        uint32_t task = start;
        for (; stuck[task] && reached_from[task] == NONE; task = threads[stuck[task]->waker].task)
            reached_from[task] = start;
        if (reached_from[task] != start)
            continue;
        struct wait_ring ring = {};
        for (uint32_t next = task; !ring.count || next != task;
             // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): all in a ring are stuck
             next = threads[stuck[next]->waker].task)
            vector_push(&ring, stuck[next]);
        bool is_longer = deadlock_time(&ring) > deadlock_time(&longest);
        vector_deinit(is_longer ? &longest : &ring);
        longest = is_longer ? ring : longest;
    }
    return longest;
}
