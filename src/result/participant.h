/*
 * One rank's share in a result that a whole job writes. The ranks agree through the folder alone,
 * by steps that network file systems make atomic: no locks, and no rank waits for another's work.
 */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "result/launcher.h"
#include "result/records.h"

struct participant {
    struct rank_place place;
    char *result;
    char *roll;       /* the folder that lists this host's ranks */
    uint64_t joined;  /* by clock_now */
    char *clock_name; /* the same for all who share the result's file system */
    int64_t clock_offset;
    uint64_t clock_error; /* 0 if the offset is not known */
};

/* Finds or makes the job's result. The pattern is as for result_create. */
[[nodiscard]] struct error *participant_init(struct participant *participant,
                                             const struct rank_place *place, const char *pattern,
                                             const char *type_code);
void participant_deinit(struct participant *participant);
/* For a collection that never started. */
void participant_withdraw(struct participant *participant);

/* Adds to facts that have their start date. */
void participant_describe(const struct participant *participant, struct run_facts *facts);
/* True for just one of the ranks that have this to say. */
bool participant_is_first_to_say(const struct participant *participant, const char *message);

/*
 * Tells that the rank's recording has ended. The last on each host gets true, and the host's
 * ranks; it does their work, and then calls participant_close_host.
 */
bool participant_leave(struct participant *participant, u32_vector *host_ranks);
/* True for the last host. */
bool participant_close_host(struct participant *participant);

/* As a file name. The caller frees it. */
char *own_host_name(void);
