/* The verdict's part for sampled events, and for recordings that another tool made. */
#pragma once

#include "query/verdict.h"

void review_events(struct verdict *verdict, const struct profile *profile);
/* For a module of an imported recording that lacks names. False if the usual reasons hold. */
bool review_imported_module(struct verdict *verdict, const struct profile *profile,
                            const struct profile_module *module, const char *what);
