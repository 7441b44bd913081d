#include "agent/snapshot.h"

#include <sys/uio.h>

#include "agent/arch.h"
#include "agent/mailbox.h"
#include "agent/objects.h"
#include "agent/walk.h"

#define SMALL_SLOT (4 * KIB)
/* For a stack whose end is unknown: a coroutine's, or a signal handler's. */
#define BLIND_SLOT (32 * KIB)
/* More than this could hold a coroutine's guard page, so the kernel does the reading. */
#define LARGEST_DIRECT_COPY (16 * KIB)

static size_t copy_stack(const struct sampled_thread *thread, void *to, uint64_t from, size_t size,
                         bool is_own_stack)
{
    if (!is_own_stack || size > LARGEST_DIRECT_COPY) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        struct iovec local = {to, size}, remote = {(void *)from, size};
        long copied = KERNEL(SYS_process_vm_readv, thread->ids.tid, &local, 1, &remote, 1);
        if (copied >= 0 || !is_own_stack)
            return (size_t)MAX(copied, 0);
    }
    copy_bytes(to, from, size);
    return size;
}

static size_t size_before_stack(const struct snapshot *snapshot)
{
    return snapshot->body.size + sizeof(struct wire_sample);
}

/* Fills in all but the stack, which follows what it gives. null if there is no room. */
static struct wire_sample *begin(struct letter *letter, const struct sampled_thread *thread,
                                 const struct snapshot *snapshot, size_t stack_size)
{
    struct wire_message head = {.time = snapshot->time,
                                .kind = snapshot->kind,
                                .size = (uint32_t)(size_before_stack(snapshot) + stack_size),
                                .task = thread->ids};
    if (!letter_begin(letter, head, true))
        return nullptr;
    letter->is_urgent |= snapshot->is_urgent;
    uint8_t *body = (uint8_t *)(letter->message + 1);
    copy_bytes(body, (uint64_t)snapshot->body.data, snapshot->body.size);
    struct wire_sample *sample = (struct wire_sample *)(body + snapshot->body.size);
    copy_bytes(sample->registers, (uint64_t)snapshot->registers, sizeof sample->registers);
    sample->overruns = snapshot->overruns;
    sample->objects_are_lost = objects_are_lost;
    return sample;
}

static bool send_walked(const struct sampled_thread *thread, const struct snapshot *snapshot,
                        size_t room)
{
    size_t count =
        walk_stack(thread, snapshot->registers, nullptr, room / sizeof(struct wire_step));
    struct letter letter;
    struct wire_sample *sample =
        count ? begin(&letter, thread, snapshot, count * sizeof(struct wire_step)) : nullptr;
    if (!sample)
        return false;
    sample->form = STACK_WALKED;
    sample->is_cut = false;
    if (walk_stack(thread, snapshot->registers, (struct wire_step *)(sample + 1), count) != count)
        letter.message->size = (uint32_t)size_before_stack(snapshot);
    letter_send(&letter);
    return true;
}

/* What can be neither copied nor walked, the collector reads for itself while this thread waits. */
bool snapshot_send(const struct sampled_thread *thread, const struct snapshot *snapshot)
{
    size_t taken = sizeof(struct wire_message) + size_before_stack(snapshot);
    uint64_t from = snapshot->registers[REGISTER_SP];
    bool is_own_stack = from >= thread->stack_bottom && from < thread->stack_top;
    size_t size = is_own_stack ? thread->stack_top - from : BLIND_SLOT - taken;
    bool is_too_large = size > WIRE_LARGEST_SLOT - taken;
    if (is_too_large && send_walked(thread, snapshot, WIRE_LARGEST_SLOT - taken))
        return true;
    bool waits =
        is_too_large || (!is_own_stack && (!(agent_duties & DUTY_SAMPLE) ||
                                           wire->is_deep[thread->ids.tid % WIRE_DEEP_MARKS]));

    struct letter letter;
    struct wire_sample *sample = waits ? nullptr : begin(&letter, thread, snapshot, size);
    if (!sample) {
        waits = true;
        size = MIN(size, SMALL_SLOT - taken);
        if (!(sample = begin(&letter, thread, snapshot, size)))
            return false;
    }
    size_t copied = copy_stack(thread, sample + 1, from, size, is_own_stack);
    sample->form = is_too_large ? STACK_NOT_WALKED : STACK_COPIED;
    sample->is_cut = copied == size && from + size != thread->stack_top;
    letter.message->size = (uint32_t)(size_before_stack(snapshot) + copied);
    if (waits)
        letter_send_and_wait(&letter);
    else
        letter_send(&letter);
    return true;
}
