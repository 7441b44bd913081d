/* What the source and assembly reports share: one function's code, and its time by row. */
#pragma once

#include "query/result_code.h"
#include "report/columns.h"
#include "report/reports.h"

enum listing_field {
    LISTING_TEXT = FIRST_OWN_FIELD,
    LISTING_TOTAL,
    LISTING_STATUS,
};

struct listing_row {
    uint64_t address; /* 0 in source */
    uint32_t line;
    const char *path, *text; /* printable; empty and null if unknown */
    const char *status;
    uint64_t time, total_time;
};

struct listing {
    const struct view *view;
    uint32_t function;
    struct stored_code store;
    const struct module_code *code;
    VECTOR(const struct view_frame *) frames; /* the function's own */
    piece_list pieces;                        /* that hold them */
    VECTOR(struct listing_row) rows;
    uint32_t *row_of_frame; /* by the view's frames; NONE for another function's */
    struct arena strings;
};

/* Makes the listing of the function that the request names, as the table's data. */
[[nodiscard]] struct error *listing_start(struct table *table,
                                          const struct report_request *request);
/* Once the rows and `row_of_frame` are filled: sums the times, and adds their columns. */
void listing_add_times(struct table *table);

/* A copy that lasts as long as the listing. */
const char *listing_printable(struct listing *listing, const char *text);
/* The number that the stored code has for a file of the profile; 0 if it has none. */
uint32_t listing_code_file(const struct listing *listing, uint32_t file);

struct line_span {
    uint32_t first, last; /* 0 if none is known */
};
/* The lines that the function takes in a file of the profile, with those that have no samples. */
struct line_span listing_span(const struct listing *listing, uint32_t file);
