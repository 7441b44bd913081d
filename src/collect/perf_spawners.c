#include "collect/perf_spawners.h"

#include "base/file.h"
#include "collect/perf_events.h"

#define CHILDREN_OF_A_SPAWNER 4
#define DEALT_WITH (NONE - 1)

void perf_spawners_note_fork(struct perf_spawners *spawners, uint32_t parent_tid)
{
    uint32_t *children = map_slot(&spawners->children_by_parent, parent_tid);
    if (*children == DEALT_WITH)
        return;
    *children = *children == NONE ? 1 : *children + 1;
    /* A pool of threads that all stay does no harm. */
    if (*children < CHILDREN_OF_A_SPAWNER || spawners->exits < CHILDREN_OF_A_SPAWNER)
        return;
    *children = DEALT_WITH;
    int *descriptor = &spawners->descriptors[spawners->count % MOST_SPAWNERS];
    if (spawners->count++ >= MOST_SPAWNERS)
        close_at(descriptor);
    *descriptor = perf_events_open_idle(parent_tid);
}

void perf_spawners_note_exit(struct perf_spawners *spawners, uint32_t tid)
{
    spawners->exits++;
    map_remove(&spawners->children_by_parent, tid);
}

void perf_spawners_deinit(struct perf_spawners *spawners)
{
    for (size_t i = 0; i < MIN(spawners->count, MOST_SPAWNERS); i++)
        close_at(&spawners->descriptors[i]);
    map_deinit(&spawners->children_by_parent);
}
