/* Divides the finalizing and merging of a job among the tasks that a launcher started for it. */
#pragma once

#include "profile/finalize.h"
#include "result/launcher.h"

/*
 * Makes this task's share. The last task to end gets `is_last`: opening the result then joins the
 * shares, and does whatever an absent or failed task left undone.
 */
[[nodiscard]] struct error *do_task_share(const char *result, const struct rank_place *place,
                                          const struct finalize_options *options, bool *is_last);
