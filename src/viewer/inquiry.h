/* Answers question after question about open results, and keeps their views in between. */
#pragma once

#include "viewer/answers.h"

/* The views of one choice of frames and of measure. */
struct kept_views {
    json_t *scope; /* as the last question gave it; the filters point into it */
    struct view_options options;
    struct profile measured[2]; /* if the scope names an event */
    struct view views[2];
    struct survey survey;
};

/* Set the first three, and zero the rest. */
struct inquiry {
    const struct profile *profiles[2];
    size_t profile_count;
    struct search_plan *search_plan;

    struct kept_views *kept[2]; /* the last used first */
};

json_t *inquiry_answer(struct inquiry *inquiry, const json_t *question);
void inquiry_deinit(struct inquiry *inquiry);
