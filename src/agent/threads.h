/* Gives each thread a timer, and a stack for its signal. */
#pragma once

#include "agent/snapshot.h"

/* For the one thread of a new program, and of a forked child. */
void threads_start_first(void);
void threads_start_forked(void);

/* null for a thread that began unseen. It uses no thread-local storage, so a handler may call it.
 */
const struct sampled_thread *threads_find(uint32_t tid);

bool threads_were_started(void);
/* False in a child of vfork or of a bare clone, which has only our parent's variables. */
bool threads_is_known_process(void);
