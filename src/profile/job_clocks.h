/* Puts the ranks of several hosts on one time line. */
#pragma once

#include "profile/job.h"

/* Sets the parts' delays, the job's start, and all that it says of hosts and clocks. */
void align_clocks(struct job *job);
