/* Source files: noting what they were like, so that a later change shows. */
#pragma once

#include "symbols/module_code.h"

/*
 * Takes the checksum of each source file for which the compiler gave none. Call it only for a
 * result that the user has just made: it reads the paths that the debug information names.
 */
void stamp_sources(struct module_code *code);
