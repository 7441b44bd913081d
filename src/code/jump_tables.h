/*
 * The edges of table jumps. A result holds code and no data, so the tables cannot be read: a block
 * that nothing else leads to is taken as a case of the jump that fits it best.
 */
#pragma once

#include "code/flow_graph.h"

/* The graph must have been walked from the function's entries. It is left walked further. */
void connect_jump_tables(struct flow_graph *graph);
