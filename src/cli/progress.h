/* A bar on a terminal's standard error, once the work has taken a while. */
#pragma once

#include "base/common.h"

void progress_start(void);
/* Safe from any thread. */
void progress_set(size_t done, size_t total);
size_t progress_percent(void);
void progress_stop(void);
