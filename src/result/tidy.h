/* Clears out what several segments, thinning or a cut leave in a recording. */
#pragma once

#include "result/recording.h"

/* A thread whose `task` is set to this is dropped. Nothing may refer to it. */
#define DROPPED_THREAD NONE

/*
 * Keeps one of each location and node that is in use, numbered in order of first use, and drops the
 * marked threads. No more segments can be read into it.
 */
void recording_tidy(struct recording *recording);
