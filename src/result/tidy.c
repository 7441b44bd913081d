#include "result/tidy.h"

struct tidying {
    const struct recording *old;
    uint32_t *new_locations, *new_nodes;
    typeof(((struct recording *)0)->locations) locations;
    typeof(((struct recording *)0)->nodes) nodes;
    struct intern_table location_keys;
    struct buffer key;
    struct map node_by_parent;
    u32_vector path;
};

static uint32_t keep_location(struct tidying *work, uint32_t old)
{
    if (work->new_locations[old] != NONE)
        return work->new_locations[old];
    const struct recorded_location *location = &work->old->locations.items[old];
    work->key.count = 0;
    buffer_varints(&work->key, (uint64_t[]){location->module, location->address}, 2);
    buffer_text(&work->key, location->label ?: "");
    uint32_t id = intern(&work->location_keys, work->key.items, work->key.count);
    if (id == work->locations.count)
        vector_push(&work->locations, *location);
    return work->new_locations[old] = id;
}

static uint32_t keep_node(void *context, uint32_t old)
{
    struct tidying *work = context;
    const struct recorded_node *nodes = work->old->nodes.items;
    for (; work->new_nodes[old] == NONE; old = nodes[old].parent)
        vector_push(&work->path, old);
    uint32_t id = work->new_nodes[old];
    while (work->path.count) {
        old = work->path.items[--work->path.count];
        uint32_t location = keep_location(work, nodes[old].location);
        uint32_t *child = map_slot(&work->node_by_parent, pair_key(id, location));
        if (*child == NONE)
            *child = vector_push(&work->nodes, {id, location});
        id = work->new_nodes[old] = *child;
    }
    return id;
}

static void tidy_stacks(struct recording *recording)
{
    AUTO_FREE uint32_t *new_locations = allocate_indexes(recording->locations.count);
    AUTO_FREE uint32_t *new_nodes = allocate_indexes(recording->nodes.count);
    struct tidying work = {recording, new_locations, new_nodes, .path = {}};
    for (uint32_t root = 0; root < FIRST_NODE; root++)
        new_nodes[root] = vector_push(&work.nodes, {NONE, NONE});
    vector_for (sample, &recording->samples)
        sample->node = keep_node(&work, sample->node);
    series_renumber(recording->series, ROLE_NODE, keep_node, &work);
    vector_deinit(&recording->locations);
    vector_deinit(&recording->nodes);
    recording->locations = work.locations;
    recording->nodes = work.nodes;
    intern_table_deinit(&work.location_keys);
    vector_deinit(&work.key);
    map_deinit(&work.node_by_parent);
    vector_deinit(&work.path);
}

static void tidy_threads(struct recording *recording)
{
    AUTO_FREE uint32_t *indexes = allocate_indexes(recording->threads.count);
    uint32_t kept = 0;
    for (uint32_t old = 0; old < recording->threads.count; old++) {
        struct thread_record thread = recording->threads.items[old];
        if (thread.task == DROPPED_THREAD)
            continue;
        indexes[old] = kept;
        thread.task = MIN(indexes[thread.task], kept);
        recording->thread_ids.items[kept] = recording->thread_ids.items[old];
        recording->task_ids.items[kept] = recording->task_ids.items[old];
        recording->threads.items[kept++] = thread;
    }
    if (kept == recording->threads.count)
        return;
    recording->threads.count = recording->thread_ids.count = recording->task_ids.count = kept;
    vector_for (sample, &recording->samples)
        sample->thread = indexes[sample->thread];
    vector_for (clock, &recording->clocks)
        clock->thread = indexes[clock->thread];
    series_renumber(recording->series, ROLE_THREAD, series_look_up, indexes);
}

void recording_tidy(struct recording *recording)
{
    tidy_stacks(recording);
    tidy_threads(recording);
}
