/*
 * Writes a recorder's chunks, and keeps its file within a size and a stretch of time. A thread of
 * its own compacts the finished segments into a draft, adds what has been written meanwhile, and
 * renames the draft over the file. So the path always leads to one valid recording.
 */
#pragma once

#include <pthread.h>

#include "result/compaction.h"

struct limiter {
    struct recorder *recorder;
    uint64_t data_limit;
    uint64_t room; /* the data limit, unless that has proved too small for what must be kept */
    uint64_t segment_start, size_before_segment;
    bool is_streamed;
    struct error *trouble; /* of the last compaction, for the caller to take */

    bool is_compacting;
    pthread_t thread;
    pthread_mutex_t file_lock; /* guards the recorder's descriptor and size */
    /* The thread's, while it runs. */
    struct compaction plan;
    uint64_t compacted_size;
};

/* A `data_limit` of 0 is none. */
void limiter_init(struct limiter *limiter, struct recorder *recorder, const struct run_facts *facts,
                  uint64_t data_limit);
void limiter_deinit(struct limiter *limiter);

/* Sends the chunks there in place of the file. Their reader compacts, between segments. */
[[nodiscard]] struct error *limiter_stream_to(struct limiter *limiter, int descriptor);

/* Follows each seal. It never waits for the thread; if there is no room yet, the chunks wait. */
[[nodiscard]] struct error *limiter_write(struct limiter *limiter);
/* Whether the segment should end here, for the limits' sake. */
bool limiter_wants_segment(struct limiter *limiter, uint64_t time);
/* Follows the write that ends a segment. */
void limiter_compact_if_due(struct limiter *limiter, uint64_t time);
/* Follows a write. Begins a segment, and compacts the earlier ones if that is due. */
void limiter_begin_segment(struct limiter *limiter, uint64_t time);
/* Writes the last chunks, and leaves the recording evenly thinned. */
[[nodiscard]] struct error *limiter_finish(struct limiter *limiter, uint64_t time);
