#include "export/tracks.h"

#include "base/map.h"
#include "base/sort.h"

/* More than any process ID. */
#define IDS_PER_HOST 10000000

static void identify(struct track *track, const struct profile *profile, struct map *hosts)
{
    const struct profile_process *process = &profile->processes.items[track->thread->process];
    uint32_t *host = map_slot(hosts, process->host);
    *host = MIN(*host, (uint32_t)hosts->count - 1);
    track->pid = (uint64_t)*host * IDS_PER_HOST + process->pid;
    track->tid = (uint64_t)*host * IDS_PER_HOST + track->thread->tid;
    const char *name = profile_text(profile, process->name);
    track->process_name = process->rank == NONE
                              ? string_copy(name)
                              : string_format("%s (rank %u)", name, process->rank);
}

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
    *tracks = (struct tracks){};
    CLEANUP(map_deinit) struct map hosts = {};
    for (size_t i = 0; i < profile->threads.count; i++) {
        if (!by_task[i].thread)
            continue;
        vector_sort_by_leading_key(&by_task[i].entries);
        identify(&by_task[i], profile, &hosts);
        vector_push(tracks, by_task[i]);
    }
}

void tracks_deinit(struct tracks *tracks)
{
    vector_for (track, tracks) {
        vector_deinit(&track->entries);
        free(track->process_name);
    }
    vector_deinit(tracks);
}
