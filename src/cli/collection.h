/* The part of collect that dwell and dwell-collect share. */
#pragma once

#include "cli/rank.h"

/*
 * Runs the program, and sets the exit status. Returns false if there is no more to tell: the
 * program never ran, or this is a rank of a job.
 */
bool run_collection(const struct command_line *line, struct collect_outcome *outcome);
bool run_collection_with(const struct command_line *line, const struct rank_duties *duties,
                         struct collect_outcome *outcome);

/* The steps of those, for a collection that runs elsewhere. The last takes the error. */
void notify_and_log(const char *message);
void say_how_to_end(const struct collect_request *request);
bool conclude_collection(const struct command_line *line, struct collect_outcome *outcome,
                         struct error *error);

/* The pattern for the new result's name. The caller frees it. */
char *result_pattern(const struct command_line *line);

/* For a result that is left unfinalized: whether it is good, and how to read it. */
void say_what_was_collected(const struct collect_outcome *outcome);
