/* Writes an arranged table. */
#pragma once

#include <jansson.h>

#include "report/output.h"
#include "report/table.h"

void render_table(struct output *output, const struct table *table);
void render_text_table(struct output *output, const struct table *table);

/* Each row starts with `prefix`, which may be empty. */
void render_csv_rows(struct output *output, const struct table *table, const char *prefix);

json_t *json_from_value(struct value value);
/* An object with the columns' titles as its keys. */
json_t *json_from_row(const struct table *table, size_t shown);
/* Takes the value. */
void render_json(struct output *output, json_t *value, size_t flags);
