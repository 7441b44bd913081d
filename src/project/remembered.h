/*
 * The search folders that this user has named for a result. They are kept in the user's own state
 * folder: kept in the result, they would let its author choose which files get read.
 */
#pragma once

#include "symbols/search.h"

void recall_search_folders(struct search_plan *plan, const char *result);
/* Does nothing where the user has no state folder. */
void remember_search_folders(const struct search_plan *plan, const char *result);
