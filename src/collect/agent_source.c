/*
 * The wire is a System V segment: a process reaches it without a descriptor or a path, nobody can
 * shrink it under the collector, and it goes when its last user does.
 */
#include "collect/agent_source.h"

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
#include "collect/agent_messages.h"

#define SWEEP_PERIOD (500 * MILLISECOND)
/* The program could overwrite the doorbell, so no wait on it is for ever. */
#define LONGEST_DOORBELL_WAIT (200 * MILLISECOND)

struct full_slot {
    uint64_t sequence;
    uint32_t shelf, index;
};

struct agent_source {
    struct source source;
    struct wire *wire;
    struct agent_decoder decoder;
    VECTOR(struct full_slot) batch;
    struct buffer body;
    uint64_t next_sweep;
    int agent_file, bell;
    pthread_t doorman;
    bool has_doorman;
    atomic_bool is_stopped;
};

static struct agent_source *own(struct source *source)
{
    return (struct agent_source *)source;
}

static void wake(_Atomic uint32_t *futex)
{
    syscall(SYS_futex, futex, FUTEX_WAKE, INT32_MAX);
}

/* The session waits on descriptors, and the program holds none of ours. */
static void *answer_doorbell(void *context)
{
    struct agent_source *source = context;
    struct timespec patience = to_timespec(LONGEST_DOORBELL_WAIT);
    while (!source->is_stopped) {
        syscall(SYS_futex, &source->wire->doorbell, FUTEX_WAIT, 0, &patience);
        if (atomic_exchange(&source->wire->doorbell, 0))
            eventfd_write(source->bell, 1);
    }
    return NULL;
}

/* Whatever led to a message numbered below `limit` is in its slot before this looks. */
static void gather(struct agent_source *source, bool frees_abandoned)
{
    struct wire *wire = source->wire;
    uint64_t limit = wire->sequence;
    source->batch.count = 0;
    for (uint32_t shelf = 0; shelf < SHELF_COUNT; shelf++) {
        for (uint32_t index = 0, count = (uint32_t)shelf_slot_count(shelf); index < count;
             index++) {
            uint32_t state = wire->states[shelf][index];
            if (state == SLOT_FREE)
                continue;
            pid_t writer = (pid_t)(state / SLOT_PHASE_COUNT);
            uint64_t sequence = wire_slot(wire, shelf, index)->sequence;
            /* A number that has not been given out even now is damage, and would stay for ever. */
            if (state % SLOT_PHASE_COUNT >= SLOT_READY) {
                if (sequence < limit || sequence >= wire->sequence)
                    vector_push(&source->batch, {sequence, shelf, index});
            } else if (frees_abandoned && (!writer || (kill(writer, 0) != 0 && errno == ESRCH))) {
                atomic_compare_exchange_strong(&wire->states[shelf][index], &state, SLOT_FREE);
            }
        }
    }
    vector_sort_by_leading_key(&source->batch);
}

/* By process, the place in the batch of the last message that changes or ends its code. */
static struct map find_last_changes(const struct agent_source *source)
{
    struct map changes = {0};
    vector_for (slot, &source->batch) {
        const struct wire_message *head = wire_slot(source->wire, slot->shelf, slot->index);
        if (head->kind == MESSAGE_OBJECTS || head->kind == MESSAGE_PROCESS_END)
            *map_slot(&changes, head->task.pid) = (uint32_t)(slot - source->batch.items);
    }
    return changes;
}

static void deliver_batch(struct agent_source *source)
{
    CLEANUP(map_deinit) struct map changes = find_last_changes(source);
    vector_for (slot, &source->batch) {
        const struct wire_message *shared = wire_slot(source->wire, slot->shelf, slot->index);
        _Atomic uint32_t *state = &source->wire->states[slot->shelf][slot->index];
        struct agent_message message = {.head = *shared, .slot_state = state};
        atomic_signal_fence(memory_order_seq_cst); /* the compiler must not read it again */
        source->body.count = 0;
        buffer_append(&source->body, shared + 1,
                      MIN(message.head.size, shelf_slot_size(slot->shelf) - sizeof *shared));
        message.body = buffer_bytes(&source->body);
        uint32_t change = map_get(&changes, message.head.task.pid);
        message.is_outdated = change != NONE && change > slot - source->batch.items;
        agent_decode(&source->decoder, &message);
        if (atomic_exchange(state, SLOT_FREE) % SLOT_PHASE_COUNT == SLOT_AWAITED)
            wake(state);
    }
}

static void count_losses(struct agent_source *source)
{
    struct pipeline *pipeline = source->source.pipeline;
    uint64_t ticks = (clock_now() - pipeline->origin) / source->source.interval + 1;
    uint64_t samples = atomic_exchange(&source->wire->lost_samples, 0);
    uint64_t events = atomic_exchange(&source->wire->lost_events, 0);
    /* Counts beyond reason are damage. */
    pipeline->progress.lost_samples += samples <= ticks * CPU_SETSIZE ? samples : 0;
    pipeline->progress.lost_mappings += events <= UINT32_MAX ? events : 0;
}

static void deliver_all(struct source *base)
{
    struct agent_source *source = own(base);
    bool sweeps = source->is_stopped || clock_now() >= source->next_sweep;
    source->wire->is_away = false;
    gather(source, sweeps);
    deliver_batch(source);
    /* Starting again from the first slots keeps the others out of memory. */
    for (size_t shelf = 0; shelf < SHELF_COUNT; shelf++)
        source->wire->next_slot[shelf] = 0;
    count_losses(source);
    if (sweeps) {
        agent_find_ended(&source->decoder);
        source->next_sweep = clock_now() + SWEEP_PERIOD;
    }
}

static struct error *begin(struct source *base, pid_t pid)
{
    (void)pid;
    struct agent_source *source = own(base);
    source->decoder = (struct agent_decoder){.pipeline = base->pipeline, .wire = source->wire};
    /* Without it, the session still comes by several times a second. */
    source->has_doorman = pthread_create(&source->doorman, NULL, answer_doorbell, source) == 0;
    return NULL;
}

static uint64_t cpu_time(struct source *base)
{
    (void)base;
    return 0;
}

static void set_paused(struct source *base, bool is_paused)
{
    own(base)->wire->is_paused = is_paused;
}

static void stop(struct source *base)
{
    struct agent_source *source = own(base);
    source->is_stopped = true;
    source->wire->has_ended = true;
    source->wire->doorbell = 1;
    wake(&source->wire->doorbell);
}

static void destroy(struct source *base)
{
    struct agent_source *source = own(base);
    if (source->wire) {
        stop(base);
        if (source->has_doorman)
            pthread_join(source->doorman, NULL);
        shmdt(source->wire);
    }
    close_at(&source->agent_file);
    close_at(&source->bell);
    agent_decoder_deinit(&source->decoder);
    vector_deinit(&source->batch);
    vector_deinit(&source->body);
    free(source);
}

static uint64_t scheduler_tick(void)
{
    struct timespec resolution;
    clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
    return from_timespec(resolution);
}

/* Linux lets processes attach to a removed segment for as long as one holds it. */
static struct wire *attach_and_remove(int segment)
{
    void *place = shmat(segment, NULL, 0);
    shmctl(segment, IPC_RMID, NULL);
    return (intptr_t)place == -1 ? NULL : place;
}

static struct error *open_wire(struct agent_source *source, const struct collect_request *request)
{
    int segment = shmget(IPC_PRIVATE, sizeof(struct wire), IPC_CREAT | SHM_NORESERVE | 0600);
    struct wire *wire = source->wire = segment < 0 ? NULL : attach_and_remove(segment);
    if (!wire)
        return error_advise(error_from_errno("cannot share memory with the program"),
                            "The in-process sampler needs a System V segment of %zu MB. Check the "
                            "limits: ipcs -lm",
                            sizeof(struct wire) / MIB + 1);

    struct stat pid_namespace;
    wire->cookie = clock_read(CLOCK_REALTIME);
    wire->interval = source->source.interval;
    wire->tick = scheduler_tick();
    wire->pid_namespace = stat(PID_NAMESPACE_PATH, &pid_namespace) == 0 ? pid_namespace.st_ino : 0;
    wire->only_child_of = request->ignores_children ? (uint32_t)getpid() : 0;
    wire->is_paused = request->starts_paused;

    if ((source->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        return error_from_errno("cannot wait for samples");
    vector_push(&source->source.descriptors, source->bell);
    AUTO_FREE char *address = string_format("%x:%" PRIx64, (unsigned)segment, wire->cookie);
    return agent_environment(address, &source->source.environment, &source->agent_file);
}

struct error *agent_source_create(const struct collect_request *request, struct source **out)
{
    static const struct source_operations operations = {
        .begin = begin,
        .deliver_all = deliver_all,
        .cpu_time = cpu_time,
        .set_paused = set_paused,
        .stop = stop,
        .destroy = destroy,
    };
    TRY(agent_check_target(request));
    struct agent_source *source = allocate(1, sizeof *source);
    source->agent_file = source->bell = -1;
    source->source = (struct source){
        .operations = &operations,
        .name = SAMPLER_NAME_IN_PROCESS,
        .interval = MAX(request->interval, scheduler_tick()),
        .kernel_sampled = true, /* as the caller of the system call */
        .stack_copy_size = WIRE_LARGEST_SLOT,
    };
    struct error *error = open_wire(source, request);
    if (error)
        source_destroy(&source->source);
    else
        *out = &source->source;
    return error;
}
