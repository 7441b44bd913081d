#include "agent/tracing/regions.h"

static thread_local struct {
    struct region *region;
    uint64_t told_place;
    struct wait wait, lock_wait;
    bool is_waiting, is_locking;
} member;

struct region *region_current(void)
{
    return member.region;
}

static void tell_place(uint64_t place)
{
    if (place != member.told_place && mailbox_is_open())
        letter_post(MESSAGE_IN_REGION, tracer.thread->ids, tracer_time(), &place, sizeof place);
    member.told_place = place;
}

/* The function that calls this will have returned when the wait ends. */
static void begin_wait(struct wait *wait, enum wait_kind kind, const void *object, uint64_t pc)
{
    tracer.record->registers[REGISTER_PC] = 0;
    wait_open(wait, kind, object, pc);
    tracer.is_in_runtime_wait = true;
}

static uint64_t end_wait(struct wait *wait)
{
    tracer.is_in_runtime_wait = false;
    return wait_end(wait, WAIT_ENDED);
}

static void start_waiting(enum wait_kind kind)
{
    struct region *region = member.region;
    begin_wait(&member.wait, kind, nullptr, region->told.place);
    tracer.record->origin = member.wait.told.origin = region->told.place;
    member.is_waiting = true;
    region->balance -= member.wait.told.begin;
    region->waiting++;
}

static void stop_waiting(struct region *region, struct wire_release waker)
{
    member.wait.told.last = waker;
    member.is_waiting = false;
    uint64_t end = member.wait.told.begin + end_wait(&member.wait);
    if (region) {
        region->balance += end;
        region->waiting--;
    }
}

void region_open(struct region *region, uint64_t place, bool is_at_body)
{
    uint64_t now = tracer_time();
    *region =
        (struct region){.told = {place, now, .is_nested = member.region != nullptr, is_at_body},
                        .opener = tracer.thread->ids,
                        .outer = member.region};
    if (tracer_spend_credit(now)) {
        uint64_t registers[REGISTER_COUNT] = {};
        read_own_registers(registers);
        tracer_send(MESSAGE_REGION_OPENER, now, registers,
                    (struct bytes){(const uint8_t *)&place, sizeof place});
    }
}

void region_enter(struct region *region, uint32_t threads)
{
    if (!tracer.record)
        return;
    if (member.is_waiting)
        stop_waiting(nullptr,
                     (struct wire_release){
                         0, region->told.begin, region->opener, {.pc = region->told.place}});
    region->threads = threads;
    member.region = region;
    tell_place(region->told.place);
}

void region_close(struct region *region)
{
    if (!tracer.record)
        return;
    if (member.is_waiting)
        stop_waiting(region, region->last_arrival);
    uint64_t now = tracer_time();
    struct wire_region told = region->told;
    told.threads = region->threads;
    told.imbalance = region->balance + region->waiting * now;
    told.lock_time = region->lock_time;
    if (mailbox_is_open())
        letter_post(MESSAGE_REGION, region->opener, now, &told, sizeof told);
    member.region = region->outer;
    if (member.region)
        tell_place(member.region->told.place);
    else
        member.told_place = 0;
}

static void arrive(enum wait_kind kind)
{
    struct region *region = member.region;
    if (!region || !follows_waits())
        return;
    start_waiting(kind);
    if (++region->arrivals % MAX(region->threads, 1) == 0)
        region->last_arrival = (struct wire_release){
            0, member.wait.told.begin, tracer.thread->ids, {.pc = region->told.place}};
}

void region_arrive(void)
{
    arrive(WAIT_OPENMP_BARRIER);
}

void region_arrive_at_end(void)
{
    bool is_opener =
        tracer.record && member.region && member.region->opener.tid == tracer.thread->ids.tid;
    arrive(is_opener ? WAIT_OPENMP_BARRIER : WAIT_OPENMP_IDLE);
}

void region_depart(void)
{
    if (member.is_waiting && tracer.record)
        stop_waiting(member.region, member.region->last_arrival);
}

bool region_suspend_wait(void)
{
    bool was_waiting = member.is_waiting && tracer.record;
    if (was_waiting)
        stop_waiting(member.region, (struct wire_release){});
    return was_waiting;
}

void region_resume_wait(bool was_waiting)
{
    if (was_waiting && tracer.record)
        start_waiting(member.wait.told.kind);
}

void region_lock_begin(const void *lock, uint64_t pc)
{
    member.is_locking = follows_waits();
    if (member.is_locking)
        begin_wait(&member.lock_wait, WAIT_OPENMP_LOCK, lock, pc);
}

void region_lock_end(struct wire_site site)
{
    if (!member.is_locking || !tracer.record)
        return;
    member.is_locking = false;
    uint64_t duration = end_wait(&member.lock_wait);
    if (member.region && duration >= SHORTEST_WAIT)
        member.region->lock_time += duration;
    hold((const void *)member.lock_wait.told.object, site); // NOLINT(performance-no-int-to-ptr)
}

void region_unlock(const void *lock)
{
    struct wire_site site = tracer.record ? let_go(lock) : (struct wire_site){};
    if (is_awaited(lock)) {
        struct wire_release release = release_note(lock, site, tracer_time());
        release_tell(&release);
    }
}
