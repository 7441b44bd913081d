#include "collect/perf_ring.h"

#include <sys/mman.h>
#include <unistd.h>

/*
 * A sample's time follows its header and thread; any other record ends with its time. Where events
 * share a ring, a sample starts with its event and address, and any other record ends with its
 * event.
 */
#define SAMPLE_TIME_OFFSET 16
#define PREFETCHED_BYTES 512
#define WORD sizeof(uint64_t)

bool perf_ring_map(struct perf_ring *ring, size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    uint8_t *memory =
        mmap(nullptr, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->descriptor, 0);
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

static bool peek(const struct perf_ring *ring, struct ring_position *at)
{
    if (at->tail >= at->head)
        return false;
    const struct perf_event_header *header = word_at(ring, at->tail);
    size_t more = ring->kind == RING_EVENTS ? WORD : 0;
    size_t offset = header->type == PERF_RECORD_SAMPLE ? SAMPLE_TIME_OFFSET + 2 * more
                                                       : header->size - WORD - more;
    at->next_time = *(const uint64_t *)word_at(ring, (at->tail + offset) & ~(WORD - 1));
    return true;
}

static __attribute__((noinline)) void deliver_wrapped(const struct perf_ring *ring, uint64_t time,
                                                      struct bytes record,
                                                      perf_record_handler *handle, void *context)
{
    uint64_t joined[(UINT16_MAX + 1) / WORD];
    size_t before_end = (size_t)(ring->data + ring->size - record.data);
    memcpy(mempcpy(joined, record.data, before_end), ring->data, record.size - before_end);
    handle(context, ring->kind, time, (struct bytes){(const uint8_t *)joined, record.size});
}

static void deliver(const struct perf_ring *ring, struct ring_position *at,
                    perf_record_handler *handle, void *context)
{
    const struct perf_event_header *header = word_at(ring, at->tail);
    struct bytes record = {(const uint8_t *)header,
                           __atomic_load_n(&header->size, __ATOMIC_RELAXED)};
    if (!record.size || record.size % WORD || record.size > ring->size) {
        at->tail = at->head; /* garbage, which cannot be walked */
        return;
    }
    /* The next record's start, and its end if it is as long as this one. */
    for (size_t offset = 0; offset < PREFETCHED_BYTES; offset += CACHE_LINE)
        __builtin_prefetch(word_at(ring, at->tail + record.size + offset));
    __builtin_prefetch(word_at(ring, at->tail + 2 * record.size - WORD));

    if (record.size > (size_t)(ring->data + ring->size - record.data))
        deliver_wrapped(ring, at->next_time, record, handle, context);
    else
        handle(context, ring->kind, at->next_time, record);
    at->tail += record.size;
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
void perf_rings_read(const struct perf_ring *rings, size_t count, struct ring_position *positions,
                     perf_record_handler *handle, void *context, const bool *is_refused)
{
    size_t rings_due = 0;
    for (size_t i = 0; i < count; i++) {
        positions[i].tail = __atomic_load_n(&rings[i].control->data_tail, __ATOMIC_ACQUIRE);
        positions[i].due = read_head(&rings[i]);
        rings_due += positions[i].tail < positions[i].due;
    }
    uint32_t indexes[count + 1];
    u32_vector waiting = {indexes, 0, count};
    for (uint32_t i = 0; i < count && rings_due; i++) {
        positions[i].head = read_head(&rings[i]);
        if (peek(&rings[i], &positions[i]))
            indexes[waiting.count++] = i;
    }
    while (rings_due && waiting.count) {
        uint32_t *earliest = waiting.items;
        vector_for (other, &waiting)
            if (positions[*other].next_time < positions[*earliest].next_time)
                earliest = other;
        struct ring_position *at = &positions[*earliest];
        uint64_t start = at->tail;
        deliver(&rings[*earliest], at, handle, context);
        if (is_refused && *is_refused) {
            at->tail = start;
            return;
        }
        rings_due -= start < at->due && at->tail >= at->due;
        if (!peek(&rings[*earliest], at))
            *earliest = waiting.items[--waiting.count];
    }
}

void perf_rings_release(const struct perf_ring *rings, size_t count,
                        const struct ring_position *positions)
{
    for (size_t i = 0; i < count; i++)
        __atomic_store_n(&rings[i].control->data_tail, positions[i].tail, __ATOMIC_RELEASE);
}
