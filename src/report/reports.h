/* The report types. */
#pragma once

#include "query/function_choice.h"
#include "query/groups.h"
#include "report/output.h"
#include "report/table.h"
#include "symbols/search.h"

struct report_request {
    const struct view *views; /* two for a difference */
    size_t view_count;
    struct key_list keys; /* empty for the report's own choice */
    struct arrangement arrangement;
    bool is_brief; /* for a screen: what is minor is left out, with a note */
    bool hides_shortfalls;
    bool is_for_vtunes_parsers; /* where they would not read our own layout */
    uint32_t bin_count;
    uint64_t slow_frame_time, fast_frame_time; /* 0 for those of the collection */
    struct wanted_function source_object; /* to list the source or assembly of, if it has a name */
    struct search_plan *search_plan;      /* for its source */
    void (*warn)(const char *message);    /* takes what CSV and JSON have no place for; or null */
};

struct report_type {
    const char *name, *description;
    /* One of these two is set. */
    struct error *(*build)(struct table *table, const struct report_request *request);
    struct error *(*write)(struct output *output, const struct report_request *request);
    bool can_group, can_compare;
    bool takes_wait_keys, takes_access_keys;
    bool (*applies)(const struct profile *profile); /* null if it does to any result */
};

extern const struct report_type report_types[];
extern const size_t report_type_count;

[[nodiscard]] struct error *report_write(struct output *output, const struct report_type *type,
                                         const struct report_request *request);

/* The text form, as a web page. */
[[nodiscard]] struct error *report_write_page(struct output *output, const struct report_type *type,
                                              const struct report_request *request);

/* The table of build_gprof_cc, as gprof lays it out. */
void write_gprof_layout(struct output *output, const struct table *table);

/* Each is in the file of its name. */
struct error *write_summary(struct output *output, const struct report_request *request);
struct error *build_hotspots(struct table *table, const struct report_request *request);
struct error *build_source(struct table *table, const struct report_request *request);
struct error *build_assembly(struct table *table, const struct report_request *request);
struct error *build_difference(struct table *table, const struct report_request *request);
struct error *build_top_down(struct table *table, const struct report_request *request);
struct error *build_callstacks(struct table *table, const struct report_request *request);
struct error *build_gprof_cc(struct table *table, const struct report_request *request);
struct error *build_timeline(struct table *table, const struct report_request *request);
struct error *build_modules(struct table *table, const struct report_request *request);
