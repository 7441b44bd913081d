/* Passes on what a program says of itself, by ITT or by dwell.h. Names must last for ever. */
#pragma once

#include "agent/wire.h"

#define EXPORTED __attribute__((visibility("default")))

/* Returns false if no collector is listening. It comes before all else. */
bool marks_start(void);
uint64_t marks_time(void);
/* A lasting copy, the same for equal texts. Before it lies a zeroed space for the caller's use. */
const char *marks_keep(const char *text, size_t length);
void *marks_space_of(const char *kept);
#define MARKS_SPACE_SIZE 64

void mark_tell(struct wire_mark mark, const char *name);
void mark_task_begin(const char *name);
void mark_task_end(void);
/* Spans that need not nest, nor end in the thread that began them. `id` may be 0. */
void mark_span_begin(enum mark_kind kind, const char *name, const void *scope, uint64_t id);
void mark_span_end(enum mark_kind kind, const void *scope, uint64_t id);
void mark_counter(const char *name, double value);
