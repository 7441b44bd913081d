#include "collect/perf_ring.h"

#include <sys/mman.h>
#include <unistd.h>

/* A sample's time follows its header and thread; any other record ends with its time. */
#define SAMPLE_TIME_OFFSET 16

bool perf_ring_map(struct perf_ring *ring, size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    uint8_t *memory =
        mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->descriptor, 0);
    if (memory == MAP_FAILED)
        return false;
    ring->control = (struct perf_event_mmap_page *)memory;
    ring->data = memory + page;
    ring->size = size;
    return true;
}

void perf_ring_close(struct perf_ring *ring)
{
    if (ring->control)
        munmap(ring->control, (size_t)sysconf(_SC_PAGESIZE) + ring->size);
    close(ring->descriptor);
}

/* Records are 8-byte aligned, so a word never wraps. */
static const void *word_at(const struct perf_ring *ring, uint64_t position)
{
    return ring->data + (position & (ring->size - 1));
}

static bool peek(struct perf_ring *ring)
{
    if (ring->tail >= ring->head)
        return false;
    const struct perf_event_header *header = word_at(ring, ring->tail);
    size_t offset =
        header->type == PERF_RECORD_SAMPLE ? SAMPLE_TIME_OFFSET : header->size - sizeof(uint64_t);
    ring->next_time = *(const uint64_t *)word_at(ring, ring->tail + offset);
    return true;
}

static void deliver(struct perf_ring *ring, perf_record_handler *handle, void *context)
{
    static uint64_t joined[(UINT16_MAX + 1) / sizeof(uint64_t)];
    const struct perf_event_header *header = word_at(ring, ring->tail);
    struct bytes record = {(const uint8_t *)header, header->size};
    size_t before_end = (size_t)(ring->data + ring->size - record.data);
    if (record.size > before_end) {
        memcpy(mempcpy(joined, record.data, before_end), ring->data, record.size - before_end);
        record.data = (const uint8_t *)joined;
    }
    if (record.size < sizeof *header) {
        ring->tail = ring->head; /* the ring is corrupt, and cannot be walked */
    } else {
        handle(context, ring->kind, ring->next_time, record);
        ring->tail += record.size;
    }
    __atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}

static uint64_t read_head(const struct perf_ring *ring)
{
    return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

/*
 * A sample on one CPU may depend on a mapping reported on another. So the heads are read twice:
 * whatever caused a record that the first reading shows is visible to the second. Records are
 * merged from the second reading until all those of the first are done.
 */
void perf_rings_drain(struct perf_ring *rings, size_t count, perf_record_handler *handle,
                      void *context)
{
    size_t rings_due = 0;
    for (size_t i = 0; i < count; i++) {
        rings[i].due = read_head(&rings[i]);
        rings_due += rings[i].tail < rings[i].due;
    }
    AUTO_VECTOR VECTOR(struct perf_ring *) waiting = {0};
    for (size_t i = 0; i < count && rings_due; i++) {
        rings[i].head = read_head(&rings[i]);
        if (peek(&rings[i]))
            vector_push(&waiting, &rings[i]);
    }
    while (rings_due && waiting.count) {
        size_t earliest = 0;
        for (size_t i = 1; i < waiting.count; i++)
            if (waiting.items[i]->next_time < waiting.items[earliest]->next_time)
                earliest = i;
        struct perf_ring *ring = waiting.items[earliest];
        bool was_due = ring->tail < ring->due;
        deliver(ring, handle, context);
        rings_due -= was_due && ring->tail >= ring->due;
        if (!peek(ring))
            waiting.items[earliest] = waiting.items[--waiting.count];
    }
}
