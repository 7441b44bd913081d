/*
 * Thins a recording. Each task's ticks are divided into stretches, and one sample, drawn at random,
 * stands for all those in a stretch. So a task's total is exact, and no rhythm in the program can
 * favour a stack.
 */
#pragma once

#include "result/recording.h"

/*
 * `stride` is the ticks in a stretch. Tasks that began after `start_time`, have ended, and are too
 * small for a few stretches are merged. recording_tidy must follow.
 */
void recording_thin(struct recording *recording, uint32_t stride, uint64_t start_time);

/* Joins the rows that agree in their keys, within each stretch of time. */
void series_thin(const struct series_type *type, u64_vector *cells, uint64_t stretch);
