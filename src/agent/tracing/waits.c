#include "agent/tracing/waits.h"

#include <pthread.h>
#include <sys/resource.h>

/* A thread may send this many stacks at once, and then one in each period. */
#define CREDIT_BURST 2000
#define CREDIT_PERIOD (2 * MILLISECOND)
/* A call that returned sooner is not asked whether it blocked. */
#define SHORTEST_BLOCK (10 * MICROSECOND)
#define OLDEST_SWITCH_COUNT (200 * MICROSECOND)
#define ORIGIN_COUNT 16384

thread_local struct tracer tracer;

/* Where objects were made. A later one may take an earlier one's place. */
static struct origin {
    uint64_t object, pc;
} origins[ORIGIN_COUNT];

static struct origin *origin_of(uint64_t object)
{
    return &origins[scatter(object) % ORIGIN_COUNT];
}

void note_origin(const void *object, uint64_t pc)
{
    *origin_of((uint64_t)object) = (struct origin){(uint64_t)object, pc};
}

uint64_t tracer_time(void)
{
    struct timespec now;
    NEXT(clock_gettime)(CLOCK_MONOTONIC, &now);
    return from_timespec(now);
}

void tracing_begin_thread(const struct sampled_thread *thread)
{
    tracer = (struct tracer){.thread = thread};
    if (!thread || !(agent_duties & DUTY_WAITS) || !mailbox_is_open())
        return;
    uint64_t now = tracer_time();
    for (uint32_t first = wire->waits.next_thread++, i = 0; i < WIRE_MOST_THREADS; i++) {
        uint32_t index = (first + i) % WIRE_MOST_THREADS, none = 0;
        struct wire_thread *record = &wire->waits.threads[index];
        if (record->tid || !atomic_compare_exchange_strong(&record->tid, &none, thread->ids.tid))
            continue;
        wire_raise(&wire->waits.threads_used, index + 1);
        wire->waits.next_thread = index + 1;
        record->pid = thread->ids.pid;
        record->handle = pthread_self();
        record->start_time = now;
        tracer.record = record;
        return;
    }
    wire->lost_wait_events++;
}

void tracing_end_thread(const void *function)
{
    if (!tracer.record)
        return;
    const void *self = (const void *)pthread_self(); // NOLINT(performance-no-int-to-ptr)
    release_note(self, (struct wire_site){.pc = (uint64_t)function + 1}, tracer_time());
    struct wire_thread *record = tracer.record;
    tracer.record = nullptr;
    record->has_ended = true;
}

bool tracer_spend_credit(uint64_t now)
{
    if (tracer.credit_spent_until > now + CREDIT_BURST * CREDIT_PERIOD)
        return false;
    tracer.credit_spent_until = MAX(tracer.credit_spent_until, now) + CREDIT_PERIOD;
    return true;
}

void tracer_send(enum message_kind kind, uint64_t time, const uint64_t *registers,
                 struct bytes body)
{
    if (mailbox_is_open() && !wire->is_paused &&
        !snapshot_send(tracer.thread, &(struct snapshot){kind, 0, time, registers, .body = body}))
        letter_post(kind, tracer.thread->ids, time, body.data, body.size);
}

static uint64_t count_switches(uint64_t now)
{
    struct rusage usage = {};
    KERNEL(SYS_getrusage, RUSAGE_THREAD, &usage);
    tracer.switches_time = now;
    return tracer.switches = (uint64_t)usage.ru_nvcsw;
}

void wait_open(struct wait *wait, enum wait_kind kind, const void *object, uint64_t pc)
{
    uint64_t now = tracer_time();
    const struct origin *origin = has_waker(kind) ? origin_of((uint64_t)object) : nullptr;
    *wait = (struct wait){
        .told = {now, (uint64_t)object, kind,
                 .origin = origin && origin->object == (uint64_t)object ? origin->pc : 0},
        .pc = pc,
        .queue = object && has_waker(kind) ? queue_of(object) : nullptr,
        .may_not_block = kind == WAIT_IO || (kind == WAIT_JOIN && !object),
    };
    if (wait->may_not_block && now - tracer.switches_time > OLDEST_SWITCH_COUNT)
        count_switches(now);
    wait->switches = tracer.switches;
    if (wait->queue)
        wait->queue->waiters++;
    struct wire_thread *record = tracer.record;
    record->kind = kind;
    record->object = wait->told.object;
    record->pc = pc;
    record->origin = wait->told.origin;
    atomic_store_explicit(&record->begin, now, memory_order_release);
}

/* Returns true if this wait is to be sent for a stretch of the pool's. */
static bool add_to_pool(struct wait *wait)
{
    struct wire_wait *told = &wait->told;
    struct wire_pool *pool =
        &tracer.record->pools[scatter(wait->pc ^ told->object << 16) % WIRE_POOLS];
    *pool = (struct wire_pool){pool->duration + told->duration,
                               pool->count + 1,
                               told->kind,
                               told->object,
                               wait->pc,
                               told->origin};
    if (pool->duration < LONG_WAIT) {
        tracer.record->pooled_time += told->duration;
        return false;
    }
    pool->duration -= told->duration = LONG_WAIT;
    told->count = pool->count;
    pool->count = 0;
    return true;
}

static bool was_a_wait(const struct wait *wait, uint64_t now)
{
    uint64_t duration = now - wait->told.begin;
    if (wait->may_not_block)
        return duration >= SHORTEST_BLOCK && count_switches(now) != wait->switches;
    tracer.switches_time = 0;
    return duration >= SHORTEST_WAIT;
}

uint64_t wait_end(struct wait *wait, enum wait_outcome outcome)
{
    struct wire_wait *told = &wait->told;
    if (wait->queue) {
        struct wire_release last = wait->queue->last;
        wait->queue->waiters--;
        if (last.object == told->object && (last.time >= told->begin || told->kind == WAIT_JOIN))
            told->last = last;
    }
    struct wire_thread *record = tracer.record;
    if (!record) /* a signal handler has forked */
        return 0;
    uint64_t now = tracer_time(), duration = told->duration = now - told->begin;
    told->outcome = outcome;
    told->count = 1;
    if (was_a_wait(wait, now) && !wire->is_paused &&
        (duration >= LONG_WAIT || tracer_spend_credit(now) || add_to_pool(wait))) {
        uint64_t registers[REGISTER_COUNT] = {};
        read_own_registers(registers);
        tracer_send(MESSAGE_WAIT, now, registers,
                    (struct bytes){(const uint8_t *)told, sizeof *told});
    }
    atomic_store_explicit(&record->begin, 0, memory_order_release);
    return duration;
}

struct wire_release release_note(const void *object, struct wire_site site, uint64_t time)
{
    return queue_of(object)->last =
               (struct wire_release){(uint64_t)object, time, tracer.thread->ids, site};
}

/* Without credit, the release that ends the hold at each sampled moment is sent. */
void release_tell(const struct wire_release *release)
{
    struct wait_queue *queue =
        queue_of((const void *)release->object); // NOLINT(performance-no-int-to-ptr)
    if (release->time >= queue->next_sample_time)
        queue->next_sample_time = release->time + scatter(release->time) % (2 * LONG_WAIT);
    else if (!tracer_spend_credit(release->time))
        return;
    uint64_t registers[REGISTER_COUNT] = {};
    read_own_registers(registers);
    tracer_send(MESSAGE_RELEASE, release->time, registers,
                (struct bytes){(const uint8_t *)release, sizeof *release});
}
