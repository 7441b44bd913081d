/* The columns that describe a loop. */
#pragma once

#include "report/table.h"

/* Their fields count up from `first_field`. */
void add_loop_columns(struct table *table, int first_field);
/* `field` counts from 0. Blank for a function that is no loop. */
struct value loop_cell(const struct view *view, uint32_t function, int field);
