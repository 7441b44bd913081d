/* What the functions that stand in for locks and blocking calls have in common. */
#pragma once

#include "agent/agent.h"
#include "agent/arch.h"
#include "agent/mailbox.h"

/* These read the frame of the function that they are used in. */
#define IN_CALLER static inline __attribute__((always_inline))
#define CALLER ((uint64_t)__builtin_return_address(0))
#define CALL_SITE(is_shared)                                                                       \
    ((struct wire_site){CALLER, (uint64_t)__builtin_dwarf_cfa(),                                   \
                        *(uint64_t *)__builtin_frame_address(0), is_shared})

/* Nanoseconds. Anything quicker was no wait. */
#define SHORTEST_WAIT 500

struct tracer {
    struct wire_thread *record; /* null in a thread whose waits are not followed */
    const struct sampled_thread *thread;
    uint64_t credit_spent_until;
    uint64_t switches, switches_time; /* the voluntary ones, as last counted */
    bool is_in_runtime_wait;          /* which hides the waits that it is made of */
};
extern thread_local struct tracer tracer;

struct wait {
    struct wire_wait told;
    uint64_t pc;
    struct wait_queue *queue; /* null if no thread will end it */
    bool may_not_block;
    uint64_t switches; /* the voluntary ones before it */
};

uint64_t tracer_time(void);
/* Whether a message with a stack can be afforded now. */
bool tracer_spend_credit(uint64_t now);
void tracer_send(enum message_kind kind, uint64_t time, const uint64_t *registers,
                 struct bytes body);

static inline bool follows_waits(void)
{
    return tracer.record && !tracer.is_in_runtime_wait;
}

static inline uint64_t scatter(uint64_t key)
{
    return key * UINT64_C(0x9e3779b97f4a7c15) >> 40;
}

static inline struct wait_queue *queue_of(const void *object)
{
    return &wire->waits.queues[scatter((uint64_t)object) % WIRE_WAIT_QUEUES];
}

static inline bool is_awaited(const void *object)
{
    return tracer.record && atomic_load_explicit(&queue_of(object)->waiters, memory_order_relaxed);
}

/* The thread's record must have its registers, or a PC of 0. */
void wait_open(struct wait *wait, enum wait_kind kind, const void *object, uint64_t pc);
/* Gives how long it took. */
uint64_t wait_end(struct wait *wait, enum wait_outcome outcome);

/* The calling function must call wait_end too. */
IN_CALLER void wait_begin(struct wait *wait, enum wait_kind kind, const void *object, uint64_t pc)
{
    read_own_registers(tracer.record->registers);
    wait_open(wait, kind, object, pc);
}

/* Precedes the call that wakes the object's waiters. */
struct wire_release release_note(const void *object, struct wire_site site, uint64_t time);
/* Follows it, and may send the calling thread's stack. */
void release_tell(const struct wire_release *release);

static inline void hold(const void *object, struct wire_site site)
{
    struct wire_thread *record = tracer.record;
    uint64_t place = MIN(record->held_count, WIRE_MOST_HELD - 1);
    record->held[place].object = (uint64_t)object;
    record->held[place].site = site;
    record->held_count = place + 1;
}

/* Gives where it was taken, if that is known. */
static inline struct wire_site let_go(const void *object)
{
    struct wire_thread *record = tracer.record;
    uint64_t count = MIN(record->held_count, WIRE_MOST_HELD);
    for (uint64_t place = count; place--;) {
        if (record->held[place].object != (uint64_t)object)
            continue;
        struct wire_site site = record->held[place].site;
        if (place != --count)
            record->held[place] = record->held[count];
        record->held_count = count;
        return site;
    }
    return (struct wire_site){};
}

void note_origin(const void *object, uint64_t pc);
