#include "query/row_finder.h"

uint32_t row_finder_group_of(struct row_finder *finder, struct subject subject)
{
    uint64_t identity[KEY_COUNT];
    for (size_t i = 0; i < finder->keys.count; i++)
        identity[i] = key_identity(finder->keys.items[i], subject);
    uint32_t group = intern(&finder->identities, identity, finder->keys.count * sizeof *identity);
    if (group == finder->subjects.count)
        vector_push(&finder->subjects, subject);
    return group;
}

uint32_t row_finder_group(struct row_finder *finder, uint64_t time, uint64_t thread, uint64_t node)
{
    const struct view *view = finder->view;
    if (time < view->first_time || time > view->last_time || thread == NONE || node == NONE ||
        !view->thread_is_shown[thread] || view->stack_of_node[node] == NONE)
        return NONE;
    uint32_t frame = view->stacks.items[view->stack_of_node[node]].frame;
    uint32_t *group = map_slot(&finder->by_frame_and_thread, pair_key(frame, (uint32_t)thread));
    if (*group == NONE)
        *group = row_finder_group_of(
            finder, (struct subject){view, &view->frames.items[frame], (uint32_t)thread});
    return *group;
}

void row_finder_deinit(struct row_finder *finder)
{
    vector_deinit(&finder->subjects);
    intern_table_deinit(&finder->identities);
    map_deinit(&finder->by_frame_and_thread);
}
