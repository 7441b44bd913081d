#include "collect/record_queue.h"

/* Only the pages that get used take memory. */
#define SLAB_SIZE (96 * KIB)
#define SLAB_COUNT 320

void record_queue_init(struct record_queue *queue)
{
    pthread_mutex_init(&queue->lock, nullptr);
    queue->memory = reallocate(nullptr, SLAB_COUNT, SLAB_SIZE);
    queue->spare = queue->slabs = allocate(SLAB_COUNT, sizeof *queue->slabs);
    for (size_t i = 0; i < SLAB_COUNT; i++)
        queue->slabs[i] = (struct slab){.next = i + 1 < SLAB_COUNT ? &queue->slabs[i + 1] : nullptr,
                                        .bytes = {queue->memory + i * SLAB_SIZE, 0, SLAB_SIZE}};
}

void record_queue_deinit(struct record_queue *queue)
{
    free(queue->memory);
    free(queue->slabs);
    *queue = (struct record_queue){};
}

static void join(struct slab_list *list, struct slab_list more)
{
    *(list->first ? &list->last->next : &list->first) = more.first;
    list->last = more.last;
}

static struct slab *pop(struct record_queue *queue, struct slab **first)
{
    pthread_mutex_lock(&queue->lock);
    struct slab *slab = *first;
    if (slab)
        *first = TAKE(slab->next);
    pthread_mutex_unlock(&queue->lock);
    return slab;
}

bool record_queue_extend(struct record_queue *queue, struct slab_list *list)
{
    struct slab *slab = pop(queue, &queue->spare);
    if (slab) {
        queue->in_use++;
        slab->bytes.count = slab->delivered = 0;
        join(list, (struct slab_list){slab, slab});
    }
    return slab;
}

void record_queue_append(struct record_queue *queue, struct slab_list list)
{
    join(&queue->waiting, list);
}

struct slab *record_queue_take(struct record_queue *queue)
{
    return pop(queue, &queue->waiting.first);
}

void record_queue_recycle(struct record_queue *queue, struct slab *first)
{
    if (!first)
        return;
    struct slab *last = first;
    for (queue->in_use--; last->next; queue->in_use--)
        last = last->next;
    pthread_mutex_lock(&queue->lock);
    last->next = queue->spare;
    queue->spare = first;
    pthread_mutex_unlock(&queue->lock);
}
