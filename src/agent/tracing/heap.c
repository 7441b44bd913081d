/* Stands in for the allocator, to tell of the larger blocks and of who asked for them. */
#include <errno.h>

#include "agent/tracing/stand_in.h"

#define TOLD_BLOCK_SETS 65536
#define BLOCKS_PER_SET 4

/* So that the release of a small block costs no message. */
static void *_Atomic told_blocks[TOLD_BLOCK_SETS][BLOCKS_PER_SET];
static thread_local bool is_finding;

static bool replace_told(const void *block, void *old, void *new)
{
    void *_Atomic *set = told_blocks[scatter((uint64_t)block) % TOLD_BLOCK_SETS];
    for (size_t i = 0; i < BLOCKS_PER_SET; i++) {
        void *expected = old;
        if (set[i] == old && atomic_compare_exchange_strong(&set[i], &expected, new))
            return true;
    }
    return false;
}

/* The loader may allocate while it looks, and does without if it must. */
static void *find_allocator(const char *name, void *_Atomic *cache)
{
    if (is_finding)
        return nullptr;
    is_finding = true;
    void *function = find_next(name, cache);
    is_finding = false;
    return function;
}

#define REAL(name)                                                                                 \
    ({                                                                                             \
        static void *_Atomic cache_;                                                               \
        (typeof(&stand_in_##name))(cache_ ?: find_allocator(#name, &cache_));                      \
    })

static bool follows_heap(void)
{
    return agent_duties & DUTY_HEAP && mailbox_is_open();
}

static __attribute__((noinline)) void tell(struct wire_block block)
{
    int number = errno;
    uint64_t registers[REGISTER_COUNT] = {}, now = tracer_time();
    read_own_registers(registers);
    struct snapshot snapshot = {MESSAGE_HEAP_BLOCK, 0, now, registers,
                                .body = (struct bytes){(const uint8_t *)&block, sizeof block}};
    if (!block.size || !tracer.thread || !tracer_spend_credit(now) ||
        !snapshot_send(tracer.thread, &snapshot))
        letter_post(MESSAGE_HEAP_BLOCK, tracer.thread ? tracer.thread->ids : own_ids(), now, &block,
                    sizeof block);
    errno = number;
}

static void *allocated(void *block, size_t size, uint64_t caller)
{
    if (block && follows_heap() && size && size >= wire->smallest_heap_block &&
        replace_told(block, nullptr, block))
        tell((struct wire_block){(uint64_t)block, size, caller});
    return block;
}

/* It comes first, since another thread may get the block at once. */
static void releasing(void *block)
{
    if (block && follows_heap() && replace_told(block, block, nullptr))
        tell((struct wire_block){.address = (uint64_t)block});
}

#define ALLOCATE(name, size, ...)                                                                  \
    auto real = REAL(name);                                                                        \
    return real ? allocated(real(__VA_ARGS__), size, CALLER) : nullptr

STAND_IN(void *, malloc, size_t size)
{
    ALLOCATE(malloc, size, size);
}

STAND_IN(void *, calloc, size_t count, size_t size)
{
    ALLOCATE(calloc, count * size, count, size);
}

STAND_IN(void *, realloc, void *block, size_t size)
{
    releasing(block);
    ALLOCATE(realloc, size, block, size);
}

STAND_IN(void *, aligned_alloc, size_t alignment, size_t size)
{
    ALLOCATE(aligned_alloc, size, alignment, size);
}

STAND_IN(void *, memalign, size_t alignment, size_t size)
{
    ALLOCATE(memalign, size, alignment, size);
}

STAND_IN(int, posix_memalign, void **block, size_t alignment, size_t size)
{
    auto real = REAL(posix_memalign);
    int failure = real ? real(block, alignment, size) : ENOMEM;
    allocated(failure ? nullptr : *block, size, CALLER);
    return failure;
}

STAND_IN(void, free, void *block)
{
    releasing(block);
    auto real = REAL(free);
    if (real)
        real(block);
}
