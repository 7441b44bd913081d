/*
 * Records that wait to be unwound, in slabs of fixed size. Using it allocates nothing: a thread
 * that lost the CPU inside malloc would hold up every other.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/buffer.h"

struct slab {
    struct slab *next;
    struct buffer bytes; /* it must not outgrow its capacity */
    size_t delivered;
};

struct slab_list {
    struct slab *first, *last;
};

/* Zeroed, it has no slabs. */
struct record_queue {
    pthread_mutex_t lock; /* held for a few instructions */
    struct slab_list waiting;
    struct slab *spare, *slabs;
    atomic_size_t in_use; /* slabs */
    uint8_t *memory;
};

void record_queue_init(struct record_queue *queue);
void record_queue_deinit(struct record_queue *queue);

/* Adds an empty slab to a list of the caller's own. Returns false if none is left. */
bool record_queue_extend(struct record_queue *queue, struct slab_list *list);
/* The caller holds the lock. */
void record_queue_append(struct record_queue *queue, struct slab_list list);
/* null if none is waiting. */
struct slab *record_queue_take(struct record_queue *queue);
/* Gives back a slab and those that follow it. */
void record_queue_recycle(struct record_queue *queue, struct slab *first);
