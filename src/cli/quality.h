/* Whether a collection is worth carrying home, for a target that cannot show a summary. */
#pragma once

#include "collect/collect.h"

/* One sentence. The caller frees it. */
char *collection_quality(const struct collect_outcome *outcome);
