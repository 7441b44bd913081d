/* The export formats. */
#pragma once

#include "base/error.h"
#include "query/view.h"
#include "report/output.h"
#include "symbols/search.h"

struct export_format {
    const char *name, *description;
    const char *extension; /* of the file that it writes in place of a terminal; null if it is fit
                              for one */
    struct error *(*write)(struct output *output, const struct view *view);
    /* For --with-sources; null if the format has no place for them. */
    struct error *(*write_with_sources)(struct output *output, const struct view *view,
                                        struct search_plan *plan);
};

extern const struct export_format export_formats[];
extern const size_t export_format_count;

/* Each is in the file of its name. */
struct error *export_folded(struct output *output, const struct view *view);
struct error *export_flamegraph(struct output *output, const struct view *view);
struct error *export_pprof(struct output *output, const struct view *view);
struct error *export_firefox(struct output *output, const struct view *view);
struct error *export_trace(struct output *output, const struct view *view);
struct error *export_sqlite(struct output *output, const struct view *view);
struct error *export_html(struct output *output, const struct view *view);
struct error *export_html_with_sources(struct output *output, const struct view *view,
                                       struct search_plan *plan);
