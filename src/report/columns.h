/* The columns that several reports share. Fields below KEY_COUNT are the keys themselves. */
#pragma once

#include "query/groups.h"
#include "report/table.h"

enum shared_field {
    FIELD_DECLARING_FILE = KEY_COUNT,
    FIELD_OTHER_NAMES,
    FIELD_TIME,
    FIELD_SHARE,
    FIELD_LOW,
    FIELD_HIGH,
    FIELD_MARGIN,
    FIRST_OWN_FIELD,
};

void add_key_columns(struct table *table, const struct key_list *keys);
/* What the keys settle and do not show themselves, such as a function's module. */
void add_detail_columns(struct table *table, const struct key_list *keys);
void add_function_columns(struct table *table);
/* The 95% sampling interval of the time that time_cell is given. */
void add_range_columns(struct table *table);

/* For the fields before FIELD_TIME. Text gets names that tell functions apart. */
struct value subject_cell(const struct table *table, struct subject subject, int field);
struct value function_cell(const struct table *table, uint32_t function, int field);
/* For the other shared fields. */
struct value time_cell(const struct table *table, uint64_t time, int field);

/* The keys asked for, which may be null; or else the function. */
struct key_list keys_or_function(const struct key_list *keys);
