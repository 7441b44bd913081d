/* The ring buffer, as a reader applies it. The collector only drops what is surely too old. */
#pragma once

#include "result/recording.h"

/*
 * Leaves out all but the last `kept_time` of the run, and counts times, clocks and totals from
 * there. If that sets `cut_time`, recording_tidy must follow.
 */
void recording_keep_end(struct recording *recording);
