/* A view's samples by thread and in order of time, for the formats that have a time axis. */
#pragma once

#include "query/view.h"

/* A thread from its start to its end, through any exec. */
struct track {
    uint64_t pid, tid; /* raised on all hosts but the first, since they repeat */
    char *process_name;
    const struct profile_thread *thread; /* its last record that has samples */
    u64_vector entries;                  /* pair_key(time, sample) */
};

struct tracks {
    struct track *items;
    size_t count, capacity;
};

struct track_sample {
    uint64_t time, weight;
    uint32_t stack;
};

/* A thread with no sample in the view gets no track. */
void tracks_init(struct tracks *tracks, const struct view *view);
void tracks_deinit(struct tracks *tracks);

static inline struct track_sample track_sample(const struct view *view, uint64_t entry)
{
    uint32_t sample = (uint32_t)entry;
    return (struct track_sample){(entry >> 32) * view->profile->run.time_unit,
                                 view_sample_weight(view, sample), view_sample_stack(view, sample)};
}
