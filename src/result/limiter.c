#include "result/limiter.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/file.h"

/*
 * Compaction starts when the file fills half the room, and its draft may take a third. The rest is
 * for what is written meanwhile, which goes into both.
 */
#define ROOM_PER_TRIGGER 2
#define ROOM_PER_DRAFT 3
#define SEGMENTS_PER_KEPT_TIME 2
#define STREAMED_SEGMENTS_PER_ROOM 16

void limiter_init(struct limiter *limiter, struct recorder *recorder, const struct run_facts *facts,
                  uint64_t data_limit)
{
    *limiter = (struct limiter){
        .recorder = recorder,
        .data_limit = data_limit ?: UINT64_MAX,
        .room = data_limit ?: UINT64_MAX,
        .file_lock = PTHREAD_MUTEX_INITIALIZER,
        .plan = {.path = recorder->path,
                 .interval = facts->interval,
                 .time_unit = facts->time_unit,
                 .kept_time = facts->kept_time,
                 .budget = (data_limit ?: UINT64_MAX) / ROOM_PER_DRAFT,
                 .stride = 1},
    };
}

struct error *limiter_stream_to(struct limiter *limiter, int descriptor)
{
    limiter->is_streamed = true;
    bool is_set = dup3(descriptor, limiter->recorder->descriptor, O_CLOEXEC) >= 0;
    return is_set ? nullptr : error_from_errno("cannot send the recording");
}

static struct error *take_place_of_file(struct limiter *limiter, struct recorder *draft)
{
    struct recorder *recorder = limiter->recorder;
    CLEANUP(mapped_file_deinit) struct mapped_file file;
    TRY(mapped_file_init(&file, recorder->path));
    size_t copied = MIN(limiter->plan.size, file.bytes.size);
    struct bytes rest = {file.bytes.data + copied, file.bytes.size - copied};
    if (!file_write_all(draft->descriptor, rest) || rename(draft->path, recorder->path) != 0)
        return error_from_errno("cannot replace %s", recorder->path);
    limiter->compacted_size = draft->size;
    recorder->size = draft->size + rest.size;
    /* The old file is closed with the draft, outside the lock: freeing it takes a while. */
    int old = recorder->descriptor;
    recorder->descriptor = draft->descriptor;
    draft->descriptor = old;
    return nullptr;
}

static void *replace_file(void *context)
{
    struct limiter *limiter = context;
    AUTO_FREE char *path = file_draft_path(limiter->plan.path);
    CLEANUP(recorder_deinit) struct recorder draft = {};
    struct error *error = compact(&limiter->plan, path, &draft);
    if (!error && fdatasync(draft.descriptor) != 0)
        error = error_from_errno("cannot write %s", path);
    if (!error) {
        pthread_mutex_lock(&limiter->file_lock);
        error = take_place_of_file(limiter, &draft);
        pthread_mutex_unlock(&limiter->file_lock);
    }
    if (error)
        unlink(path);
    return error;
}

/* Where the limit cannot be kept, the run is worth more. The next try comes at a larger size. */
static void conclude_compaction(struct limiter *limiter, struct error *outcome)
{
    uint64_t size = outcome ? limiter->recorder->size : limiter->compacted_size;
    if (!outcome && size > limiter->data_limit / ROOM_PER_TRIGGER &&
        limiter->room < limiter->data_limit / ROOM_PER_TRIGGER * ROOM_PER_DRAFT)
        outcome = error_new("--data-limit is too small for this run's threads and stacks.");
    error_destroy(limiter->trouble);
    limiter->trouble = error_advise(outcome, "The whole run is kept, and may pass the limit.");
    limiter->room = MAX(limiter->data_limit, ROOM_PER_DRAFT * size);
    limiter->is_compacting = false;
}

static void join_thread(struct limiter *limiter, int (*join)(pthread_t, void **))
{
    void *outcome;
    if (limiter->is_compacting && join(limiter->thread, &outcome) == 0)
        conclude_compaction(limiter, outcome);
}

void limiter_deinit(struct limiter *limiter)
{
    join_thread(limiter, pthread_join);
    error_destroy(TAKE(limiter->trouble));
}

struct error *limiter_write(struct limiter *limiter)
{
    join_thread(limiter, pthread_tryjoin_np);
    if (pthread_mutex_trylock(&limiter->file_lock) != 0)
        return nullptr;
    struct recorder *recorder = limiter->recorder;
    uint64_t size = recorder->size + recorder_backlog(recorder);
    bool has_room = !limiter->is_compacting || size + subtract_or_zero(size, limiter->plan.size) <=
                                                   limiter->room - limiter->room / ROOM_PER_DRAFT;
    struct error *error = has_room ? recorder_write(recorder) : nullptr;
    pthread_mutex_unlock(&limiter->file_lock);
    return error;
}

static bool is_compaction_due(const struct limiter *limiter, uint64_t time)
{
    const struct compaction *plan = &limiter->plan;
    return !limiter->is_streamed && !limiter->is_compacting &&
           !recorder_backlog(limiter->recorder) &&
           (limiter->recorder->size > limiter->room / ROOM_PER_TRIGGER ||
            (plan->kept_time &&
             time >= MAX(plan->elapsed_time, plan->kept_time) + plan->kept_time));
}

bool limiter_wants_segment(struct limiter *limiter, uint64_t time)
{
    uint64_t kept_time = limiter->plan.kept_time;
    uint64_t segment_size = limiter->recorder->size - limiter->size_before_segment;
    return is_compaction_due(limiter, time) ||
           (limiter->is_streamed && segment_size > limiter->room / STREAMED_SEGMENTS_PER_ROOM) ||
           (kept_time && time - limiter->segment_start >= kept_time / SEGMENTS_PER_KEPT_TIME);
}

static void plan_compaction(struct limiter *limiter, uint64_t time)
{
    limiter->plan.size = limiter->recorder->size;
    limiter->plan.elapsed_time = time;
}

void limiter_compact_if_due(struct limiter *limiter, uint64_t time)
{
    if (is_compaction_due(limiter, time)) {
        plan_compaction(limiter, time);
        limiter->is_compacting = true;
        if ((errno = pthread_create(&limiter->thread, nullptr, replace_file, limiter)) != 0)
            conclude_compaction(limiter,
                                error_from_errno("cannot make %s smaller", limiter->plan.path));
    }
}

void limiter_begin_segment(struct limiter *limiter, uint64_t time)
{
    limiter_compact_if_due(limiter, time);
    limiter->size_before_segment = limiter->recorder->size;
    limiter->segment_start = time;
    recorder_begin_segment(limiter->recorder, limiter->recorder->segment + 1);
}

struct error *limiter_finish(struct limiter *limiter, uint64_t time)
{
    error_destroy(limiter_write(limiter)); /* the thread may take longer than the job has left */
    join_thread(limiter, pthread_join);
    TRY(recorder_write(limiter->recorder));
    if (!limiter->is_streamed &&
        (limiter->plan.stride > 1 || limiter->recorder->size > limiter->room)) {
        plan_compaction(limiter, time);
        conclude_compaction(limiter, replace_file(limiter));
    }
    return nullptr;
}
