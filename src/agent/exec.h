/* Keeps the agent in the programs that this one starts. */
#pragma once

#include "base/common.h"

/* Looks up what a child of vfork could not. Returns false if there is no collector to report to. */
bool exec_prepare(void);
