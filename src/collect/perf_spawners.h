/*
 * Keeps the timers of threads that start many short-lived others.
 *
 * To switch cheaply between a parent and its child, the kernel trades their events, running timer
 * and all. If the child then ends, the parent starts from nothing, and may never reach a sample.
 * One event that is not inherited stops the trading. It makes switches dearer, so only such
 * parents get one.
 */
#pragma once

#include "base/map.h"

#define MOST_SPAWNERS 64

/* Zeroed is empty. */
struct perf_spawners {
    struct map children_by_parent;
    uint64_t exits;
    int descriptors[MOST_SPAWNERS];
    size_t count; /* the oldest make way */
};

void perf_spawners_note_fork(struct perf_spawners *spawners, uint32_t parent_tid);
void perf_spawners_note_exit(struct perf_spawners *spawners, uint32_t tid);
void perf_spawners_deinit(struct perf_spawners *spawners);
