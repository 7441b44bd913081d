/* The steps by which a view shows loops as frames, in the order that it takes them. */
#pragma once

#include "query/view.h"

/* Finds the loops, and adds a function for each. */
void add_loop_functions(struct view *view);

/*
 * Puts loops among one location's frames, which are the view's last from `first` on, and gives how
 * many there now are. Where none is left, a frame that says so is at `first`.
 */
uint32_t add_loop_frames(struct view *view, uint32_t first);

/* Sums the shown samples into each loop's `times`. */
void sum_loop_operations(struct view *view, const uint64_t *node_times);
