/*
 * Programs copy their code onto huge pages, at the same addresses. The kernel then reports
 * anonymous memory. Where its bytes are still the file's, it gets the file's names and unwind rules
 * back.
 */
#pragma once

#include "collect/tasks.h"

/* Adds a mapping that has no readable file, noting the files that it covers. */
void moved_text_insert(struct process *process, struct mapping mapping);
/* Compares, now and then, until it is settled: the copy may be made after the mapping. */
void moved_text_check(struct process *process, uint32_t tid);
