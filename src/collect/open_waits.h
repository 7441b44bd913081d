/* Watches the records in which the agent shows each thread's wait in progress. */
#pragma once

#include "agent/wire.h"
#include "collect/blocked_time.h"

/* Notes which waits are open. All that ended before it are in the messages gathered after it. */
void open_waits_look(struct blocked_time *blocked, struct wire *wire);
/* Takes the stacks of those that have lasted, and closes the records of threads that have gone. */
void open_waits_examine(struct blocked_time *blocked, struct wire *wire, bool is_thorough);
/* Records all open waits up to now: for a pause, or as unfinished at the end. */
void open_waits_cut(struct blocked_time *blocked, struct wire *wire, uint64_t time, bool is_last);
