/*
 * The wire is a System V segment: a process reaches it without a descriptor or a path, nobody can
 * shrink it under the collector, and it goes when its last user does.
 */
#include "collect/agent_link.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/shm.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/sort.h"
#include "collect/agent_launch.h"
#include "collect/open_waits.h"
#include "collect/task_messages.h"

#define LOOK_PERIOD (5 * MILLISECOND)
#define SWEEP_PERIOD (500 * MILLISECOND)
/* The program could overwrite the doorbell, so no wait on it is for ever. */
#define LONGEST_DOORBELL_WAIT (200 * MILLISECOND)

struct full_slot {
    uint64_t sequence;
    uint32_t shelf, index;
};

struct agent_link {
    struct source *source;
    struct wire *wire;
    struct agent_decoder decoder;
    VECTOR(struct full_slot) batch;
    size_t delivered;
    struct map last_changes; /* by process: the place in the batch of its last change of code */
    struct buffer body;
    uint64_t next_sweep, next_look;
    bool sweeps, looks; /* in this round */
    int agent_file, bell;
    pthread_t doorman;
    bool has_doorman;
    atomic_bool is_stopped;
};

static void wake(_Atomic uint32_t *futex)
{
    syscall(SYS_futex, futex, FUTEX_WAKE, INT32_MAX);
}

/* The session waits on descriptors, and the program holds none of ours. */
static void *answer_doorbell(void *context)
{
    struct agent_link *link = context;
    struct timespec patience = to_timespec(LONGEST_DOORBELL_WAIT);
    while (!link->is_stopped) {
        syscall(SYS_futex, &link->wire->doorbell, FUTEX_WAIT, 0, &patience);
        if (atomic_exchange(&link->wire->doorbell, 0))
            eventfd_write(link->bell, 1);
    }
    return nullptr;
}

/* Whatever led to a message numbered below `limit` is in its slot before this looks. */
static void gather(struct agent_link *link, bool frees_abandoned)
{
    struct wire *wire = link->wire;
    uint64_t limit = wire->sequence;
    link->batch.count = link->delivered = 0;
    for (uint32_t shelf = 0; shelf < SHELF_COUNT; shelf++) {
        for (uint32_t index = 0,
                      count = (uint32_t)MIN(wire->slots_used[shelf], shelf_slot_count(shelf));
             index < count; index++) {
            uint32_t state = wire->states[shelf][index];
            if (state == SLOT_FREE)
                continue;
            pid_t writer = (pid_t)(state / SLOT_PHASE_COUNT);
            uint64_t sequence = wire_slot(wire, shelf, index)->sequence;
            /* A number that has not been given out even now is damage, and would stay for ever. */
            if (state % SLOT_PHASE_COUNT >= SLOT_READY) {
                if (sequence < limit || sequence >= wire->sequence)
                    vector_push(&link->batch, {sequence, shelf, index});
            } else if (frees_abandoned && (!writer || (kill(writer, 0) != 0 && errno == ESRCH))) {
                atomic_compare_exchange_strong(&wire->states[shelf][index], &state, SLOT_FREE);
            }
        }
    }
    vector_sort_by_leading_key(&link->batch);
}

static void find_last_changes(struct agent_link *link)
{
    map_deinit(&link->last_changes);
    vector_for (slot, &link->batch) {
        const struct wire_message *head = wire_slot(link->wire, slot->shelf, slot->index);
        if (head->kind == MESSAGE_OBJECTS || head->kind == MESSAGE_PROCESS_END)
            *map_slot(&link->last_changes, head->task.pid) = (uint32_t)(slot - link->batch.items);
    }
}

static void deliver_until(void *context, uint64_t time)
{
    struct agent_link *link = context;
    for (; link->delivered < link->batch.count; link->delivered++) {
        const struct full_slot *slot = &link->batch.items[link->delivered];
        const struct wire_message *shared = wire_slot(link->wire, slot->shelf, slot->index);
        if (subtract_or_zero(shared->time, link->source->pipeline->origin) > time)
            return;
        _Atomic uint32_t *state = &link->wire->states[slot->shelf][slot->index];
        struct agent_message message = {.head = *shared, .slot_state = state};
        atomic_signal_fence(memory_order_seq_cst); /* the compiler must not read it again */
        link->body.count = 0;
        buffer_append(&link->body, shared + 1,
                      MIN(message.head.size, shelf_slot_size(slot->shelf) - sizeof *shared));
        message.body = buffer_bytes(&link->body);
        uint32_t change = map_get(&link->last_changes, message.head.task.pid);
        message.is_outdated = change != NONE && change > link->delivered;
        agent_decode(&link->decoder, &message);
        if (atomic_exchange(state, SLOT_FREE) % SLOT_PHASE_COUNT == SLOT_AWAITED)
            wake(state);
    }
}

static void count_losses(struct agent_link *link)
{
    struct pipeline *pipeline = link->source->pipeline;
    uint64_t ticks = (clock_now() - pipeline->origin) / link->source->interval + 1;
    uint64_t samples = atomic_exchange(&link->wire->lost_samples, 0);
    uint64_t events = atomic_exchange(&link->wire->lost_events, 0);
    uint64_t wait_events = atomic_exchange(&link->wire->lost_wait_events, 0);
    /* Counts beyond reason are damage. */
    pipeline->progress.lost_samples += samples <= ticks * CPU_SETSIZE ? samples : 0;
    pipeline->progress.lost_mappings += events <= UINT32_MAX ? events : 0;
    pipeline->progress.lost_wait_events += wait_events <= UINT32_MAX ? wait_events : 0;
}

void agent_link_gather(struct agent_link *link)
{
    if (link->delivered < link->batch.count)
        return;
    struct pipeline *pipeline = link->source->pipeline;
    uint64_t now = clock_now();
    link->sweeps = link->is_stopped || now >= link->next_sweep;
    link->looks = pipeline->follows_waits && (link->is_stopped || now >= link->next_look);
    if (link->looks)
        open_waits_look(&pipeline->blocked, link->wire);
    link->wire->is_away = false;
    gather(link, link->sweeps);
    link->decoder.gathering_time = clock_now();
    find_last_changes(link);
}

void agent_link_deliver_rest(struct agent_link *link)
{
    deliver_until(link, UINT64_MAX);
    /* Starting again from the first slots keeps the others out of memory. */
    for (size_t shelf = 0; shelf < SHELF_COUNT; shelf++)
        link->wire->next_slot[shelf] = 0;
    count_losses(link);
    if (link->sweeps) {
        if (link->decoder.duties & DUTY_SAMPLE)
            agent_find_ended(&link->decoder);
        link->next_sweep = clock_now() + SWEEP_PERIOD;
    }
    if (link->looks) {
        open_waits_examine(&link->source->pipeline->blocked, link->wire, false);
        link->next_look = clock_now() + LOOK_PERIOD;
    }
}

void agent_link_begin(struct agent_link *link)
{
    struct pipeline *pipeline = link->decoder.pipeline = link->source->pipeline;
    if (!(link->decoder.duties & DUTY_SAMPLE)) {
        pipeline->catch_up = deliver_until;
        pipeline->catch_up_context = link;
        pipeline->deep = (struct deep_stacks){&pipeline->stacks, &pipeline->tasks,
                                              link->source->interval, link->source->stack_copy_size,
                                              .lost_samples = &pipeline->progress.lost_samples};
    }
    /* Without it, the session still comes by several times a second. */
    link->has_doorman = pthread_create(&link->doorman, nullptr, answer_doorbell, link) == 0;
}

void agent_link_set_paused(struct agent_link *link, bool is_paused)
{
    link->wire->is_paused = is_paused;
}

void agent_link_confirm_wish(struct agent_link *link)
{
    link->wire->wishes_granted++;
    wake(&link->wire->wishes_granted);
}

void agent_link_cut_waits(struct agent_link *link, uint64_t time)
{
    open_waits_cut(&link->source->pipeline->blocked, link->wire, time, link->is_stopped);
}

void agent_link_stop(struct agent_link *link)
{
    link->is_stopped = true;
    link->wire->has_ended = true;
    link->wire->doorbell = 1;
    wake(&link->wire->doorbell);
}

void agent_link_destroy(struct agent_link *link)
{
    if (!link)
        return;
    if (link->wire) {
        agent_link_stop(link);
        if (link->has_doorman)
            pthread_join(link->doorman, nullptr);
        shmdt(link->wire);
    }
    close_at(&link->agent_file);
    close_at(&link->bell);
    agent_decoder_deinit(&link->decoder);
    vector_deinit(&link->batch);
    map_deinit(&link->last_changes);
    vector_deinit(&link->body);
    free(link);
}

uint64_t scheduler_tick(void)
{
    struct timespec resolution;
    clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
    return from_timespec(resolution);
}

/* Linux lets processes attach to a removed segment for as long as one holds it. */
static struct wire *attach_and_remove(int segment)
{
    void *place = shmat(segment, nullptr, 0);
    shmctl(segment, IPC_RMID, nullptr);
    return (intptr_t)place == -1 ? nullptr : place;
}

static struct error *open_wire(struct agent_link *link, const struct collect_request *request)
{
    int segment = shmget(IPC_PRIVATE, sizeof(struct wire), IPC_CREAT | SHM_NORESERVE | 0600);
    struct wire *wire = link->decoder.wire = link->wire =
        segment < 0 ? nullptr : attach_and_remove(segment);
    if (!wire)
        return error_advise(error_from_errno("cannot share memory with the program"),
                            "The agent needs a System V segment of %zu MB. Check the "
                            "limits: ipcs -lm",
                            sizeof(struct wire) / MIB + 1);

    struct stat pid_namespace;
    wire->cookie = clock_read(CLOCK_REALTIME);
    wire->interval = link->source->interval;
    wire->tick = scheduler_tick();
    wire->smallest_heap_block = request->events.smallest_heap_block;
    wire->pid_namespace = stat(PID_NAMESPACE_PATH, &pid_namespace) == 0 ? pid_namespace.st_ino : 0;
    wire->only_child_of = request->ignores_children ? (uint32_t)getpid() : 0;
    wire->is_paused = request->starts_paused;

    if ((link->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        return error_from_errno("cannot wait for samples");
    AUTO_FREE char *address =
        string_format("%x:%" PRIx64 ":%x", (unsigned)segment, wire->cookie, link->decoder.duties);
    return agent_environment(address, link->decoder.duties, &link->source->environment,
                             &link->agent_file);
}

struct error *agent_link_create(struct source *source, const struct collect_request *request,
                                uint32_t duties)
{
    struct agent_link *link = allocate(1, sizeof *link);
    *link = (struct agent_link){
        .source = source, .decoder.duties = duties, .agent_file = -1, .bell = -1};
    struct error *error = open_wire(link, request);
    if (error) {
        agent_link_destroy(link);
        return error;
    }
    source->agent = link;
    source->bell = link->bell;
    return nullptr;
}
