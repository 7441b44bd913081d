/*
 * A series is a table of rows that an analysis records beside its samples. A row is a struct of
 * uint64_t fields, and what each field means is all that writing, reading, thinning and caching
 * need to know of it.
 */
#pragma once

#include "base/vector.h"
#include "result/event_rows.h"

enum field_role {
    ROLE_TIME,   /* the first field, and only that; it is stored in microseconds */
    ROLE_SPAN,   /* how long after that time the row reaches */
    ROLE_THREAD, /* these two may be NONE */
    ROLE_NODE,
    ROLE_TEXT,
    ROLE_NUMBER,
    ROLE_AMOUNT, /* it adds up */
    ROLE_BITS = 7,
    /*
     * Thinning joins rows that are close in time and agree in their keys. One of them, drawn by the
     * first amount, gets the sums. Where there are no amounts, the last is kept.
     */
    AS_KEY = 8,
};

#define MOST_SERIES_FIELDS 16

/* Its name, its number in the recording, and its fields. */
// clang-format off
#define EACH_SERIES(DO, X) \
    EACH_EVENT_SERIES(DO, X) \
    DO(X, PAUSES, 1, ROLE_TIME, ROLE_SPAN, ROLE_AMOUNT) \
    DO(X, WAITS, 2, ROLE_TIME, ROLE_SPAN, ROLE_THREAD | AS_KEY, ROLE_NUMBER | AS_KEY, ROLE_NUMBER | AS_KEY, \
       ROLE_NUMBER, ROLE_TEXT | AS_KEY, ROLE_NODE | AS_KEY, ROLE_NODE, ROLE_THREAD, ROLE_NODE, ROLE_NUMBER, \
       ROLE_AMOUNT, ROLE_AMOUNT) \
    DO(X, OPEN_WAITS, 3, ROLE_TIME, ROLE_NUMBER, ROLE_THREAD | AS_KEY, ROLE_NUMBER, ROLE_NUMBER, \
       ROLE_NUMBER, ROLE_TEXT, ROLE_NODE, ROLE_NODE, ROLE_THREAD, ROLE_NODE, ROLE_NUMBER, \
       ROLE_NUMBER, ROLE_NUMBER) \
    DO(X, PREEMPTIONS, 4, ROLE_TIME, ROLE_SPAN, ROLE_THREAD | AS_KEY, ROLE_AMOUNT) \
    DO(X, REGIONS, 5, ROLE_TIME, ROLE_SPAN, ROLE_THREAD | AS_KEY, ROLE_NODE | AS_KEY, ROLE_TEXT, ROLE_NUMBER, \
       ROLE_NUMBER | AS_KEY, ROLE_NUMBER | AS_KEY, ROLE_AMOUNT, ROLE_AMOUNT, ROLE_AMOUNT, ROLE_AMOUNT) \
    DO(X, MARKED_SPANS, 6, ROLE_TIME, ROLE_SPAN, ROLE_THREAD | AS_KEY, ROLE_NUMBER | AS_KEY, ROLE_TEXT | AS_KEY, \
       ROLE_AMOUNT, ROLE_AMOUNT) \
    DO(X, MARKED_COUNTERS, 7, ROLE_TIME, ROLE_THREAD, ROLE_TEXT | AS_KEY, ROLE_NUMBER)
// clang-format on

#define SERIES_ID(X, name, ...) SERIES_##name,
enum series_id {
    EACH_SERIES(SERIES_ID, ) SERIES_COUNT
};

struct pause_row {
    uint64_t time, span, duration;
};

struct series_type {
    unsigned number, field_count;
    uint8_t fields[MOST_SERIES_FIELDS];
};
extern const struct series_type series_types[SERIES_COUNT];

static inline enum field_role role_of(const struct series_type *type, size_t field)
{
    return type->fields[field] & ROLE_BITS;
}

/* The first field with that role, or 0 if there is none. */
size_t series_field(const struct series_type *type, enum field_role role);

/* A series is held as a u64_vector of its rows, end to end. */
#define series_for(type, row, cells)                                                               \
    for (type *row = (type *)(cells)->items;                                                       \
         row && (uint64_t *)row < (cells)->items + (cells)->count; row++)

/* Replaces each field of that role, in all the series, except where it is NONE. */
void series_renumber(u64_vector series[SERIES_COUNT], enum field_role role,
                     uint32_t (*renumber)(void *context, uint32_t old), void *context);
/* For series_renumber, with an array of the new numbers as its context. */
uint32_t series_look_up(void *numbers, uint32_t old);
/* Puts each in order of time. */
void series_sort(u64_vector series[SERIES_COUNT]);
