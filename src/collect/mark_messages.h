/* Takes in what a program says of itself through ITT or dwell.h. */
#pragma once

#include "collect/pipeline.h"

void decode_mark(struct pipeline *pipeline, struct thread *thread, uint64_t time,
                 struct bytes body);
