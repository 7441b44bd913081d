#include "collect/perf_source.h"

#include "base/clock.h"

/* In a slab, each record has this before it. */
struct record_head {
    uint64_t kind, time, size;
};

struct copy {
    struct perf_source *source;
    struct slab_list slabs;
    bool is_incomplete;
};

static bool add_to_slab(const struct perf_events *events, struct slab *slab,
                        struct record_head head, struct bytes record)
{
    struct buffer *out = slab ? &slab->bytes : NULL;
    if (!out || out->capacity - out->count < sizeof head)
        return false;
    uint8_t *start = out->items + out->count;
    head.size = perf_record_compact(events, record, start + sizeof head,
                                    out->capacity - out->count - sizeof head);
    memcpy(start, &head, sizeof head);
    out->count += head.size ? sizeof head + head.size : 0;
    return head.size;
}

static void copy_record(void *context, enum ring_kind kind, uint64_t time, struct bytes record)
{
    struct copy *copy = context;
    const struct perf_events *events = &copy->source->events;
    struct record_head head = {kind, time, 0};
    if (!copy->is_incomplete && !add_to_slab(events, copy->slabs.last, head, record))
        copy->is_incomplete = !record_queue_extend(&copy->source->queue, &copy->slabs) ||
                              !add_to_slab(events, copy->slabs.last, head, record);
}

/* With the queue full, records stay in the rings, and the kernel counts those that it drops. */
void perf_source_set_aside(struct perf_source *source)
{
    const struct perf_ring *rings = source->events.rings.items;
    size_t count = source->events.rings.count, copies_before = source->copies_made;
    struct copy copy = {.source = source};
    struct ring_position positions[count];
    perf_rings_read(rings, count, positions, copy_record, &copy);

    pthread_mutex_lock(&source->queue.lock);
    if (copy.slabs.first && !copy.is_incomplete && source->copies_made == copies_before) {
        perf_rings_release(rings, count, positions);
        source->copies_made++;
        record_queue_append(&source->queue, copy.slabs);
        copy.slabs.first = NULL;
    }
    pthread_mutex_unlock(&source->queue.lock);
    record_queue_recycle(&source->queue, copy.slabs.first);
}

void perf_source_deliver_queued(struct perf_source *source, uint64_t deadline)
{
    while (clock_now() < deadline &&
           (source->taken || (source->taken = record_queue_take(&source->queue)))) {
        struct slab *slab = source->taken;
        const struct record_head *head = (const void *)(slab->bytes.items + slab->delivered);
        perf_decode_record(&source->decoder, head->kind, head->time,
                           (struct bytes){(const uint8_t *)(head + 1), head->size});
        slab->delivered += sizeof *head + head->size;
        if (slab->delivered == slab->bytes.count)
            record_queue_recycle(&source->queue, TAKE(source->taken));
    }
}

void perf_source_deliver_all(struct perf_source *source)
{
    const struct perf_ring *rings = source->events.rings.items;
    size_t count = source->events.rings.count;
    perf_source_deliver_queued(source, UINT64_MAX);
    struct ring_position positions[count];
    perf_rings_read(rings, count, positions, perf_decode_record, &source->decoder);
    perf_rings_release(rings, count, positions);
}
