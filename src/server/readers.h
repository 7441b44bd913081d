/*
 * Each open result has a process of its own, a reader, which gets a question on a line and gives
 * the answer on one. So long work can be cancelled at any point, and its memory goes with it.
 * While it opens the result, a reader may also write lines of "%" and its progress.
 */
#pragma once

#include <jansson.h>
#include <pthread.h>

#include "base/vector.h"

/* Dwell acts as a reader when started under this name. */
#define READER_NAME "dwell-gui-reader"

/* All of these are safe from any thread. `results` is an array of one path, or two. */
struct readers {
    string_vector options; /* for each reader's command line */
    pthread_mutex_t lock;
    VECTOR(struct reader *) list; /* the last used last */
};

/* Starts to open the results, and does not wait. */
void readers_prepare(struct readers *readers, json_t *results);
/* Gives a line of JSON, which the caller frees. */
char *readers_ask(struct readers *readers, json_t *results, const char *question);
/* In percent; 0 if it is not known. */
int readers_progress(struct readers *readers, const json_t *results);
/* Ends their reader, or with null all readers. Questions that were waiting fail. */
void readers_end(struct readers *readers, const json_t *results);
