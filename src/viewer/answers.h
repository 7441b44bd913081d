/* The answers to the page's questions. web/src/protocol.ts has the form of each. */
#pragma once

#include "report/table.h"
#include "viewer/json_fields.h"
#include "viewer/survey.h"

/* By the question's "ask". A failure is an answer too. */
json_t *answer_question(struct survey *survey, const json_t *question);

struct error *answer_summary(struct survey *survey, const json_t *question, json_t **answer);
struct error *answer_table(struct survey *survey, const json_t *question, json_t **answer);
struct error *answer_tree(struct survey *survey, const json_t *question, json_t **answer);
struct error *answer_function(struct survey *survey, const json_t *question, json_t **answer);
struct error *answer_matches(struct survey *survey, const json_t *question, json_t **answer);
struct error *answer_timeline(struct survey *survey, const json_t *question, json_t **answer);
struct error *answer_utilisation(struct survey *survey, const json_t *question, json_t **answer);

/* Each function that is on any stack, by most total time. */
struct error *build_function_list(struct table *table, struct survey *survey);

/* An arranged table, searched and cut as the question says; that may be null. */
json_t *json_from_table(struct table *table, const json_t *question);
/* Of CPU time, or of the event that stands in for it. */
json_t *json_from_amount(const struct view *view, uint64_t amount);
const char *value_kind_name(enum value_kind kind);
