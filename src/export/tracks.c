#include "export/tracks.h"

#include "base/sort.h"

void tracks_init(struct tracks *tracks, const struct view *view)
{
    const struct profile *profile = view->profile;
    AUTO_FREE struct track *by_task = allocate(profile->threads.count, sizeof *by_task);
    for (uint32_t i = 0; i < profile->sample_nodes.count; i++) {
        if (view_sample_stack(view, i) == NONE)
            continue;
        const struct profile_thread *thread =
            &profile->threads.items[profile->sample_threads.items[i]];
        struct track *track = &by_task[thread->task];
        if (!track->thread || thread > track->thread)
            track->thread = thread;
        vector_push(&track->entries, pair_key(profile->sample_times.items[i], i));
    }
    *tracks = (struct tracks){0};
    for (size_t i = 0; i < profile->threads.count; i++) {
        if (!by_task[i].thread)
            continue;
        vector_sort_by_leading_key(&by_task[i].entries);
        vector_push(tracks, by_task[i]);
    }
}

void tracks_deinit(struct tracks *tracks)
{
    vector_for (track, tracks)
        vector_deinit(&track->entries);
    vector_deinit(tracks);
}
