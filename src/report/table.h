/* The shape of every report but the summary. Cells are worked out when they are asked for. */
#pragma once

#include "base/error.h"
#include "query/keys.h"

enum column_flag {
    COLUMN_KEY = 1,        /* says what the row is, and so is always shown */
    COLUMN_DETAIL = 2,     /* text shows it only on request */
    COLUMN_TEXT_ONLY = 4,  /* an aid to reading */
    COLUMN_OPTIONAL = 8,   /* the first to go from a narrow terminal */
    COLUMN_CPU_TIME = 16,  /* can be shown as a percentage, or as samples */
    COLUMN_SELF_TIME = 32, /* its rows add up to the total */
    COLUMN_BAR = 64,       /* a percentage that a terminal shows a bar for */
    COLUMN_PROSE = 128,    /* not a name: it is never shortened as one */
};

struct column {
    const char *title;
    int field;
    unsigned flags;
};

enum show_as {
    SHOW_VALUES,
    SHOW_PERCENT,
    SHOW_SAMPLES,
};

enum row_order {
    ROWS_FLAT,
    ROWS_TREE,   /* indented by depth */
    ROWS_BLOCKS, /* their order is part of their meaning */
};

struct table {
    const struct view *view;
    bool is_for_reading; /* it will be shown as text */
    bool keeps_times;    /* even where they stand for an event's count: its reader knows */
    VECTOR(struct column) columns;
    struct arena titles; /* those that are made for this table */
    size_t row_count;
    bool is_long; /* a screen gets only its first rows */
    enum row_order order;
    struct value (*cell)(const struct table *table, size_t row, int field);
    uint32_t (*depth)(const struct table *table, size_t row); /* for a tree */
    void *data;                                               /* freed with the table */
    void (*deinit_data)(void *data);
    uint64_t rows_time;     /* what the rows add up to, if that is not all the view's time */
    string_vector notes;    /* for below the text */
    string_vector warnings; /* notes that a script's user must see too */

    /* Set by table_arrange. */
    u32_vector shown_rows;
    enum show_as show_as;
};

struct sort_order {
    char *column;
    bool descending;
};

/* Zeroed leaves the table as it is. */
struct arrangement {
    VECTOR(struct sort_order) sorts;
    string_vector columns; /* parts of titles */
    bool keeps_details;
    size_t limit;
    double cumulative_percent;
    enum show_as show_as;
};

void arrangement_deinit(struct arrangement *arrangement);

void table_add_column(struct table *table, const char *title, int field, unsigned flags);
[[nodiscard]] struct error *table_arrange(struct table *table,
                                          const struct arrangement *arrangement);
/* `shown` counts the shown rows. */
struct value table_value(const struct table *table, size_t shown, const struct column *column);
uint32_t table_depth(const struct table *table, size_t shown);
void table_deinit(struct table *table);
