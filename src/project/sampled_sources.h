/* The source files that an archive carries, and finding them again. */
#pragma once

#include "profile/profile.h"
#include "project/members.h"
#include "symbols/search.h"

/* Files are given by their paths at the time of the build. */
struct source_tally {
    size_t added;
    struct intern_table changed, missing;
};

/* Adds each file that has a line on a sampled stack, as far as source_text_init gives it. */
[[nodiscard]] struct error *members_add_sources(struct members *members,
                                                const struct profile *profile,
                                                struct search_plan *plan,
                                                struct source_tally *tally);
void source_tally_deinit(struct source_tally *tally);

/* Adds the result's own folder of sources to the plan, if it has one. */
void search_carried_sources(struct search_plan *plan, const char *result);
