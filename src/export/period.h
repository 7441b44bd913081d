#pragma once

#include "query/view.h"

struct period {
    uint64_t begin, end;
};

/* The part of the run that the time filter keeps; all of it, if the filter starts past its end. */
static inline struct period period_shown(const struct view *view)
{
    const struct view_options *options = view->options;
    uint64_t end = view_end_time(view);
    return (struct period){options->begin_time < end ? options->begin_time : 0, end};
}
