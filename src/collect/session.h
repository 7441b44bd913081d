/* A recording in progress: it keeps the source's records moving to the disk. */
#pragma once

#include "collect/machine.h"
#include "collect/reader_pool.h"
#include "collect/source.h"

struct session {
    const struct collect_request *request;
    struct source *source;
    struct reader_pool readers;
    size_t usable_cpus;
    int watcher;
    struct machine_times machine_at_start;
    _Atomic uint64_t counted_time; /* by the source, as last read */

    pthread_mutex_t lock; /* guards all below */
    struct pipeline pipeline;
    uint64_t last_flush, next_glimpse;
    bool write_failed, has_given_up;
    bool is_paused, was_ever_paused;
    uint64_t paused_until_now; /* the time up to which `paused_time` is counted */
    uint64_t counted_at_pause, counted_while_paused;
};

/* `command` describes the target. After an error too, the session needs session_deinit. */
[[nodiscard]] struct error *session_init(struct session *session,
                                         const struct collect_request *request,
                                         struct source *source, const char *result,
                                         const char *command);
void session_deinit(struct session *session);

uint64_t session_elapsed(const struct session *session);
/* Makes session_work return as soon as the descriptor is readable. */
void session_watch(struct session *session, int descriptor);
/* Waits at most that long, and does whatever work there is. Tells whether one of those was. */
bool session_work(struct session *session, uint64_t longest_wait);

void session_set_paused(struct session *session, bool is_paused);
/* As the source's operation. */
bool session_prepare_next_run(struct session *session);
void session_mark(struct session *session);
struct collect_status session_status(struct session *session);

/* Writes the last of the recording. It fills in what only the session knows of the end. */
void session_finish(struct session *session, struct end_record end);
