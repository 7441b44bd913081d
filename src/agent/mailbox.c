#include "agent/mailbox.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include "agent/x86_64.h"
#include "base/clock.h"

#define LONGEST_WAIT (200 * MILLISECOND)
/* The collector is called each time that this part of a shelf has been used. */
#define RINGS_PER_SHELF 8

struct wire *wire;

/* In another PID namespace, the numbers of threads would mean others to the collector. */
static bool is_wanted(const struct wire *shared)
{
    struct stat own = {0};
    return !shared->has_ended &&
           (!shared->only_child_of || KERNEL(SYS_getppid) == shared->only_child_of) &&
           (KERNEL(SYS_stat, PID_NAMESPACE_PATH, &own) != 0 || own.st_ino == shared->pid_namespace);
}

bool mailbox_open(const char *address)
{
    char *rest;
    uint64_t segment = strtoul(address, &rest, 16);
    struct shmid_ds facts = {0};
    if (*rest != ':' || KERNEL(SYS_shmctl, segment, IPC_STAT, &facts) != 0 ||
        facts.shm_segsz != sizeof *wire)
        return false;
    long place = KERNEL(SYS_shmat, segment);
    if (place < 0)
        return false;
    struct wire *shared = (struct wire *)place; // NOLINT(performance-no-int-to-ptr)
    if (shared->cookie != strtoul(rest + 1, NULL, 16) || !is_wanted(shared)) {
        KERNEL(SYS_shmdt, shared);
        return false;
    }
    KERNEL(SYS_madvise, shared, sizeof *shared, MADV_DONTDUMP);
    wire = shared;
    return true;
}

struct task_ids own_ids(void)
{
    return (struct task_ids){(uint32_t)KERNEL(SYS_getpid), (uint32_t)KERNEL(SYS_gettid)};
}

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now = {0};
    KERNEL(SYS_clock_gettime, clock, &now);
    return from_timespec(now);
}

static bool take_slot(struct letter *letter, size_t shelf)
{
    size_t count = shelf_slot_count(shelf), first = wire->next_slot[shelf]++;
    for (size_t i = 0; i < count; i++) {
        size_t index = (first + i) & (count - 1);
        uint32_t expected = SLOT_FREE;
        letter->state = &wire->states[shelf][index];
        if (*letter->state == SLOT_FREE &&
            atomic_compare_exchange_strong(letter->state, &expected,
                                           slot_state(letter->tid, SLOT_WRITING))) {
            letter->message = wire_slot(wire, shelf, index);
            letter->is_urgent = (first + 1) % (count / RINGS_PER_SHELF) == 0;
            return true;
        }
    }
    return false;
}

bool letter_begin(struct letter *letter, enum message_kind kind, struct task_ids task, size_t size)
{
    letter->tid = task.tid;
    size_t shelf = kind == MESSAGE_SAMPLE ? SHELF_FOR_SAMPLES : SHELF_FOR_EVENTS;
    while (sizeof *letter->message + size > shelf_slot_size(shelf) || !take_slot(letter, shelf))
        if (++shelf == SHELF_COUNT)
            return false;
    struct wire_message *message = letter->message;
    message->time = read_clock(CLOCK_MONOTONIC);
    message->kind = kind;
    message->size = (uint32_t)size;
    message->task = task;
    KERNEL(SYS_prctl, PR_GET_NAME, message->name);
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

void letter_send_and_wait(const struct letter *letter)
{
    if (wire->is_away) {
        letter_send(letter);
        return;
    }
    publish(letter, SLOT_AWAITED);
    uint32_t awaited = slot_state(letter->tid, SLOT_AWAITED);
    struct timespec deadline = to_timespec(read_clock(CLOCK_MONOTONIC) + LONGEST_WAIT);
    for (long outcome = 0; *letter->state == awaited && (outcome == 0 || outcome == -EINTR);)
        outcome = KERNEL(SYS_futex, letter->state, FUTEX_WAIT_BITSET, awaited, &deadline, NULL,
                         FUTEX_BITSET_MATCH_ANY);
    if (atomic_compare_exchange_strong(letter->state, &awaited,
                                       slot_state(letter->tid, SLOT_READY)))
        wire->is_away = true;
}

void mailbox_tell(enum message_kind kind, const struct task_ids *parent)
{
    struct letter letter;
    if (!mailbox_is_open())
        return;
    if (!letter_begin(&letter, kind, own_ids(), 0)) {
        wire->lost_events++;
        return;
    }
    if (parent)
        letter.message->parent = *parent;
    else
        letter.message->cpu_time = read_clock(CLOCK_THREAD_CPUTIME_ID);
    letter_send(&letter);
}
