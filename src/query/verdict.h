/* How far a result can be trusted, and what would mend each shortfall. */
#pragma once

#include "query/view.h"

struct shortfall {
    const char *what, *cause;
    const char *remedy; /* null if there is nothing to do */
    bool is_about_names;
};

struct verdict {
    double whole_stack_share, named_share; /* of the samples; 1 with none */
    VECTOR(struct shortfall) shortfalls;
    struct arena strings;
};

/* It is about the whole result, whatever a report's filters are. */
void verdict_init(struct verdict *verdict, const struct profile *profile);
void verdict_deinit(struct verdict *verdict);
