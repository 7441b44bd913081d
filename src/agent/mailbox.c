#include "agent/mailbox.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include "agent/arch.h"
#include "base/clock.h"

#define LONGEST_WAIT (200 * MILLISECOND)
/* The collector is called each time that this part of a shelf has been used. */
#define RINGS_PER_SHELF 8
#define MOST_SLOTS_TRIED 1024

struct wire *wire;
uint32_t agent_duties;
static uint64_t segment, cookie;

/* In another PID namespace, the numbers of threads would mean others to the collector. */
static bool is_wanted(const struct wire *shared)
{
    struct stat own = {};
    return !shared->has_ended &&
           (!shared->only_child_of || KERNEL(SYS_getppid) == shared->only_child_of) &&
           (kernel_stat(PID_NAMESPACE_PATH, &own) != 0 || own.st_ino == shared->pid_namespace);
}

bool mailbox_prepare(const char *address)
{
    uint64_t *fields[] = {&segment, &cookie};
    char *rest;
    for (size_t i = 0; i < COUNT_OF(fields); i++, address = rest + 1) {
        *fields[i] = strtoul(address, &rest, 16);
        if (*rest != ':')
            return false;
    }
    agent_duties = (uint32_t)strtoul(address, nullptr, 16);
    return true;
}

bool mailbox_open(void)
{
    struct shmid_ds facts = {};
    if (wire || !cookie || KERNEL(SYS_shmctl, segment, IPC_STAT, &facts) != 0 ||
        facts.shm_segsz != sizeof *wire)
        return mailbox_is_open();
    long place = KERNEL(SYS_shmat, segment);
    if (place < 0)
        return false;
    struct wire *shared = (struct wire *)place; // NOLINT(performance-no-int-to-ptr)
    struct wire *none = nullptr;
    KERNEL(SYS_madvise, shared, sizeof *shared, MADV_DONTDUMP);
    if (shared->cookie != cookie || !is_wanted(shared) ||
        !__atomic_compare_exchange_n(&wire, &none, shared, false, __ATOMIC_SEQ_CST,
                                     __ATOMIC_SEQ_CST))
        KERNEL(SYS_shmdt, shared);
    return mailbox_is_open();
}

struct task_ids own_ids(void)
{
    return (struct task_ids){(uint32_t)KERNEL(SYS_getpid), (uint32_t)KERNEL(SYS_gettid)};
}

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now = {};
    KERNEL(SYS_clock_gettime, clock, &now);
    return from_timespec(now);
}

uint64_t mailbox_time(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

static bool take_slot(struct letter *letter, size_t shelf)
{
    size_t count = shelf_slot_count(shelf), first = wire->next_slot[shelf]++;
    for (size_t i = 0; i < MIN(count, MOST_SLOTS_TRIED); i++) {
        size_t index = (first + i) & (count - 1);
        uint32_t expected = SLOT_FREE;
        letter->state = &wire->states[shelf][index];
        if (*letter->state == SLOT_FREE &&
            atomic_compare_exchange_strong(letter->state, &expected,
                                           slot_state(letter->tid, SLOT_WRITING))) {
            wire_raise(&wire->slots_used[shelf], (uint32_t)index + 1);
            letter->message = wire_slot(wire, shelf, index);
            letter->is_urgent = (first + 1) % (count / RINGS_PER_SHELF) == 0;
            return true;
        }
    }
    return false;
}

bool letter_begin(struct letter *letter, struct wire_message head, bool has_stack)
{
    letter->tid = head.task.tid;
    size_t shelf = has_stack ? SHELF_FOR_STACKS : SHELF_FOR_EVENTS;
    while (sizeof head + head.size > shelf_slot_size(shelf) || !take_slot(letter, shelf))
        if (++shelf == SHELF_COUNT)
            return false;
    *letter->message = head;
    if (head.kind <= MESSAGE_PROCESS_END && (agent_duties & DUTY_SAMPLE))
        KERNEL(SYS_prctl, PR_GET_NAME, letter->message->name);
    return true;
}

static void publish(const struct letter *letter, enum slot_phase phase)
{
    letter->message->sequence = wire->sequence++;
    *letter->state = slot_state(letter->tid, phase);
    if ((letter->is_urgent || phase == SLOT_AWAITED) && !atomic_exchange(&wire->doorbell, 1))
        KERNEL(SYS_futex, &wire->doorbell, FUTEX_WAKE, 1);
}

void letter_send(const struct letter *letter)
{
    publish(letter, SLOT_READY);
}

static void wait_for_change(_Atomic uint32_t *futex, uint32_t old)
{
    struct timespec deadline = to_timespec(mailbox_time() + LONGEST_WAIT);
    for (long outcome = 0; *futex == old && (outcome == 0 || outcome == -EINTR);)
        outcome =
            KERNEL(SYS_futex, futex, FUTEX_WAIT_BITSET, old, &deadline, 0, FUTEX_BITSET_MATCH_ANY);
}

void letter_send_and_wait(const struct letter *letter)
{
    if (wire->is_away) {
        letter_send(letter);
        return;
    }
    publish(letter, SLOT_AWAITED);
    uint32_t awaited = slot_state(letter->tid, SLOT_AWAITED);
    wait_for_change(letter->state, awaited);
    if (atomic_compare_exchange_strong(letter->state, &awaited,
                                       slot_state(letter->tid, SLOT_READY)))
        wire->is_away = true;
}

void letter_send_wish(const struct letter *letter)
{
    uint32_t granted = wire->wishes_granted;
    letter_send_and_wait(letter);
    if (!wire->is_away)
        wait_for_change(&wire->wishes_granted, granted);
}

void letter_post(enum message_kind kind, struct task_ids task, uint64_t time, const void *body,
                 size_t size)
{
    struct letter letter;
    struct wire_message head = {.time = time, .kind = kind, .size = (uint32_t)size, .task = task};
    if (!letter_begin(&letter, head, false)) {
        wire->lost_wait_events++;
        return;
    }
    copy_bytes(letter.message + 1, (uint64_t)body, size);
    letter_send(&letter);
}

void mailbox_tell(enum message_kind kind, const struct task_ids *parent, bool waits)
{
    if (!mailbox_is_open() || !(waits || (agent_duties & DUTY_SAMPLE)))
        return;
    struct letter letter;
    struct wire_message head = {.time = mailbox_time(), .kind = kind, .task = own_ids()};
    if (parent)
        head.parent = *parent;
    else
        head.cpu_time = read_clock(CLOCK_THREAD_CPUTIME_ID);
    if (!letter_begin(&letter, head, false))
        wire->lost_events++;
    else if (waits)
        letter_send_and_wait(&letter);
    else
        letter_send(&letter);
}
