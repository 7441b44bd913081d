/* Tries each source of data on this machine, for real. */
#pragma once

#include "report/output.h"

/* Writes what works, what does not, why, and the remedy. Returns false if no sampler works. */
bool run_checkup(struct output *output);
