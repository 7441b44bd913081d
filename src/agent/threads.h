/* Gives each thread a timer, and a stack for its signal. */
#pragma once

#include "base/common.h"

/* For the one thread of a new program, and of a forked child. */
void threads_start_first(void);
void threads_start_forked(void);

/* False in a child of vfork or of a bare clone, which has only our parent's variables. */
bool threads_is_known_process(void);
