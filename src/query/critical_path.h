/* What decided the elapsed time: the chain of wake-ups, followed back from the end of the run. */
#pragma once

#include "query/waits.h"

enum path_state {
    PATH_RUNNING,
    PATH_PREEMPTED,
    PATH_WAKING,  /* from a waker's call until the thread ran */
    PATH_BLOCKED, /* in a sleep, or until a timeout */
    PATH_UNKNOWN, /* waiting for I/O, or for another waker that was not seen */
    PATH_STATE_COUNT,
};

const char *path_state_name(enum path_state state);

/*
 * Its cells add up to the path's length. While the path is in a thread that holds up another at a
 * lock or barrier, they have that object's label.
 */
void find_critical_path(struct waits *waits, struct cell_sums *path);
