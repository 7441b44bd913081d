/* OpenMP's tool interface, which the runtimes of LLVM and Intel offer. */
#pragma once

#include "base/common.h"

/* Such a runtime also serves libgomp's functions, and then tells of them by itself. */
extern bool ompt_is_active;
