/* Tells time inside MPI from the program's own, by the stacks alone. */
#pragma once

#include "query/view.h"

/*
 * By stack: the part of it that ends where the program entered MPI, or NONE outside MPI. null if
 * no stack enters it. The caller frees it.
 */
uint32_t *find_mpi_entries(const struct view *view);

/* Sets the enum activity of each stack inside MPI. */
void classify_mpi_stacks(const struct view *view, uint8_t *activities);

/* "MPI_Allreduce", whichever binding the function is; or null. The caller frees it. */
char *mpi_call_name(const struct view_function *function);
