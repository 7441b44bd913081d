#include "collect/perf_events.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/file.h"
#include "collect/machine.h"
#include "collect/perf_arch.h"
#include "collect/rank_memory.h"

/* A record's size is 16 bits, and the kernel trims the copy to fit. */
#define LARGEST_STACK_COPY 65528
#define SMALLEST_STACK_COPY (4 * KIB)
#define LEAST_SAMPLES_PER_RING 8
#define LARGEST_SAMPLE_RING (4 * MIB)
#define LARGEST_OTHER_RING (256 * KIB)
#define TASK_BYTES_PER_WAKEUP 8192
#define MOST_LOCKED_MEMORY (64 * MIB)
#define SPARING_LOCKED_MEMORY (5 * MIB)
#define LARGEST_EVENT_RING (16 * MIB)
#define LEAST_EVENTS_PER_RING 64
#define FREQUENT_EVENTS_PER_RING 2048
#define SHORTEST_CALM_PERIOD 16

int perf_event_open(struct perf_event_attr *attributes, pid_t thread, int cpu, int leader)
{
    attributes->size = sizeof *attributes;
    return (int)syscall(SYS_perf_event_open, attributes, thread, cpu, leader, PERF_FLAG_FD_CLOEXEC);
}

static int open_event(struct perf_event_attr *attributes, pid_t thread, int cpu)
{
    return perf_event_open(attributes, thread, cpu, -1);
}

int perf_events_open_idle(uint32_t tid)
{
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_DUMMY,
                                         .disabled = true,
                                         .exclude_kernel = true,
                                         .exclude_hv = true};
    return open_event(&attributes, (pid_t)tid, -1);
}

static bool is_attached(const struct perf_events *events)
{
    return events->request->target_pid && !events->request->is_system_wide;
}

static bool is_for_new_program(const struct perf_events *events)
{
    return events->request->arguments && !events->request->is_system_wide;
}

/*
 * Each CPU has three events, and up to two more on request, each with a ring. Tasks are apart from
 * samples so that a flood of samples cannot push out a mapping. Clocks are apart because the kernel
 * writes them from whichever CPU a thread ends on, and a ring is safe for one writer only.
 */
static struct perf_event_attr attributes_for(const struct perf_events *events, enum ring_kind kind)
{
    const struct collect_request *request = events->request;
    uint64_t clock = request->is_system_wide ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_TASK_CLOCK;
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .config = kind == RING_SAMPLES || kind == RING_CLOCKS ? clock : PERF_COUNT_SW_DUMMY,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
        .sample_id_all = true,
        .disabled = true,
        .inherit = !request->is_system_wide,
        .inherit_thread = is_attached(events) && request->ignores_children,
        .enable_on_exec =
            is_for_new_program(events) && (kind != RING_SAMPLES || !request->starts_paused),
        .exclude_idle = request->is_system_wide,
        .exclude_kernel = !events->kernel_sampled,
        .exclude_hv = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
        .watermark = true,
        .wakeup_watermark = (uint32_t)(events->ring_sizes[kind] / 2),
    };
    if (kind == RING_SAMPLES) {
        attributes.sample_period = request->interval;
        attributes.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER |
                                  (events->kernel_sampled ? PERF_SAMPLE_CALLCHAIN : 0);
        attributes.read_format = events->counts_losses ? READ_FORMAT_LOST : 0;
        attributes.exclude_callchain_user = true;
        attributes.sample_regs_user = PERF_REGISTER_MASK;
        attributes.sample_stack_user = events->stack_copy_size;
    } else if (kind == RING_TASKS) {
        /* A crowd of threads must be seen coming, while there is still CPU time to prepare. */
        attributes.wakeup_watermark = MIN(attributes.wakeup_watermark, TASK_BYTES_PER_WAKEUP);
        attributes.mmap = attributes.mmap2 = attributes.task = true;
        attributes.comm = attributes.comm_exec = true;
        attributes.build_id = events->has_build_ids;
    } else if (kind == RING_SWITCHES) {
        attributes.context_switch = true;
    } else if (kind == RING_EVENTS) {
        /* It only holds the ring. Events come in bursts, so their reader is woken early. */
        attributes.inherit = attributes.inherit_thread = attributes.enable_on_exec = false;
        attributes.wakeup_watermark /= 4;
    } else {
        attributes.inherit_stat = true;
    }
    return attributes;
}

static long read_setting(const char *name, long otherwise)
{
    AUTO_FREE char *text = file_read_text("/proc/sys/kernel/%s", name);
    return text ? strtol(text, nullptr, 10) : otherwise;
}

static struct error *refusal(const struct perf_events *events)
{
    int number = errno;
    struct error *error = error_from_errno("the kernel refused perf events");
    long paranoid = read_setting("perf_event_paranoid", 2);
    if ((number == EACCES || number == EPERM) && paranoid > 2 && geteuid() != 0)
        return error_advise(error,
                            "kernel.perf_event_paranoid is %ld, which keeps them from ordinary "
                            "users.\nAn administrator can allow them: sudo sysctl "
                            "kernel.perf_event_paranoid=2",
                            paranoid);
    if ((number == EACCES || number == EPERM) && events->request->is_system_wide &&
        events->anchor > 0)
        return error_advise(
            error,
            "Profiling the whole machine needs root, or: sudo sysctl kernel.perf_event_paranoid=0");
    if (number == EINVAL && is_attached(events) && events->request->ignores_children)
        return error_advise(error, "--no-follow-child needs Linux 5.13 or later.");
    if (number == EMFILE)
        return error_advise(error, "Dwell needs three descriptors per CPU, and two more for each "
                                   "thread that it attaches to.");
    return error_advise(error,
                        "A container's seccomp filter, a security module or the kernel's "
                        "build forbids perf_event_open.\n"
                        "Allow it (Docker and Podman: --cap-add PERFMON), or collect outside "
                        "the container.");
}

static void close_rings(struct perf_events *events)
{
    vector_for (ring, &events->rings)
        perf_ring_close(ring);
    events->rings.count = 0;
}

static size_t power_of_two_within(size_t limit)
{
    return (size_t)1 << (63 - __builtin_clzll(limit | 1));
}

/* Shares one CPU's locked memory among its rings. Returns false if it is too little. */
static bool plan_rings(struct perf_events *events, size_t budget)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), *sizes = events->ring_sizes;
    bool has_switches = events->request->follows_waits;
    sizes[RING_SWITCHES] = has_switches ? MAX(power_of_two_within(budget / 16), page) : 0;
    budget = subtract_or_zero(budget, sizes[RING_SWITCHES] + (RING_SWITCHES + has_switches) * page);
    if (events->counters.plan.count) {
        sizes[RING_EVENTS] = MIN(power_of_two_within(budget * 2 / 3), LARGEST_EVENT_RING);
        budget = subtract_or_zero(budget, sizes[RING_EVENTS] + page);
    }
    sizes[RING_SAMPLES] =
        MIN(power_of_two_within(subtract_or_zero(budget, 6 * page)), LARGEST_SAMPLE_RING);
    if (sizes[RING_SAMPLES] < 2 * LEAST_SAMPLES_PER_RING * SMALLEST_STACK_COPY)
        return false;
    budget -= sizes[RING_SAMPLES];
    sizes[RING_TASKS] = MIN(power_of_two_within(budget * 2 / 3), LARGEST_OTHER_RING);
    sizes[RING_CLOCKS] =
        MIN(power_of_two_within(budget - sizes[RING_TASKS]), LARGEST_OTHER_RING / 2);
    size_t share = sizes[RING_SAMPLES] / LEAST_SAMPLES_PER_RING;
    events->stack_copy_size =
        (uint32_t)(share > LARGEST_STACK_COPY ? LARGEST_STACK_COPY : share - KIB);
    return true;
}

/* A sample takes the ring's space by the size that it asks for, however little it copies. */
static void size_event_stacks(struct perf_events *events)
{
    const struct event_request *wanted = &events->request->events;
    size_t ring = events->ring_sizes[RING_EVENTS];
    vector_for (event, &events->counters.plan) {
        const struct perf_event_attr *attributes = &event->attributes;
        bool is_frequent = !attributes->freq && attributes->sample_period < SHORTEST_CALM_PERIOD;
        size_t share = ring / (is_frequent ? FREQUENT_EVENTS_PER_RING : LEAST_EVENTS_PER_RING);
        size_t size = MIN(wanted->stack_size ?: MAX(share, 2 * SMALLEST_STACK_COPY),
                          MIN(ring / LEAST_SAMPLES_PER_RING, LARGEST_STACK_COPY));
        event->attributes.sample_stack_user =
            wanted->omits_stacks || event->is_unsampled ? 0 : (uint32_t)size;
    }
}

/* `timers` has the descriptor of the thread's timer on each CPU, in the order of the rings. */
static struct error *open_counters(struct perf_events *events, pid_t thread,
                                   const u32_vector *timers)
{
    bool starts_now = is_attached(events) && !events->request->starts_paused;
    size_t next = 0;
    vector_for (ring, &events->rings)
        if (ring->kind == RING_EVENTS && next < timers->count)
            TRY(counters_open(&events->counters,
                              (struct counter_place){thread, ring->cpu, ring->descriptor,
                                                     (int)timers->items[next++], starts_now}));
    return nullptr;
}

/* On failure, `out_of_memory` tells whether smaller rings might do. */
static struct error *open_rings(struct perf_events *events, bool *out_of_memory)
{
    *out_of_memory = false;
    const struct collect_request *request = events->request;
    size_t sampled_cpus = 0;
    for (int cpu = 0, count = (int)sysconf(_SC_NPROCESSORS_CONF); cpu < count; cpu++) {
        if (CPU_ISSET(cpu, &events->unwatched))
            continue;
        for (enum ring_kind kind = 0; kind < RING_KIND_COUNT; kind++) {
            /* Mappings are followed on every CPU, whichever are sampled. */
            if (!events->ring_sizes[kind] || (kind == RING_CLOCKS && !is_for_new_program(events)) ||
                (kind != RING_TASKS && request->has_cpu_mask &&
                 !CPU_ISSET(cpu, &request->cpu_mask)))
                continue;
            struct perf_event_attr attributes = attributes_for(events, kind);
            int descriptor = open_event(&attributes, request->is_system_wide ? -1 : 0, cpu);
            if (descriptor < 0 && errno == ENODEV)
                break; /* offline */
            if (descriptor < 0)
                return refusal(events);
            vector_push(&events->rings, {.kind = kind, .cpu = cpu, .descriptor = descriptor});
            *out_of_memory = !perf_ring_map(&vector_last(&events->rings), events->ring_sizes[kind]);
            if (*out_of_memory)
                return error_from_errno("cannot lock memory for the samples");
            sampled_cpus += kind == RING_SAMPLES;
        }
    }
    return sampled_cpus ? nullptr
                        : error_new("--cpu-mask names no CPU that is online.\nTo list them: lscpu");
}

static struct error *find_budget(struct perf_events *events, size_t *per_cpu)
{
    size_t cpus = (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    struct rlimit limit;
    getrlimit(RLIMIT_MEMLOCK, &limit);
    size_t own = geteuid() == 0 ? MOST_LOCKED_MEMORY : MIN(limit.rlim_cur, MOST_LOCKED_MEMORY);
    size_t shared = (size_t)read_setting("perf_event_mlock_kb", 0) * KIB;
    *per_cpu = shared + own / cpus;
    return share_locked_memory(events->request, shared * cpus, own, per_cpu, &events->unwatched);
}

/*
 * The anchor is an event that is not inherited. It stops the kernel from treating our events and
 * the program's as interchangeable, which would cost the first thread its final clock.
 * Opening it also shows what this kernel allows.
 */
static struct error *open_anchor(struct perf_events *events)
{
    events->kernel_sampled = events->has_build_ids = events->counts_losses = true;
    for (;;) {
        struct perf_event_attr attributes = attributes_for(events, RING_TASKS);
        attributes.inherit = attributes.inherit_thread = attributes.enable_on_exec = false;
        attributes.read_format = events->counts_losses ? READ_FORMAT_LOST : 0;
        events->anchor = open_event(&attributes, 0, -1);
        if (events->anchor >= 0)
            return nullptr;
        if (errno == EINVAL && events->counts_losses)
            events->counts_losses = false; /* before Linux 6.0 */
        else if (errno == EINVAL && events->has_build_ids)
            events->has_build_ids = false; /* before Linux 5.12 */
        else if ((errno == EACCES || errno == EPERM) && events->kernel_sampled)
            events->kernel_sampled = false;
        else
            return refusal(events);
    }
}

/* Hotspots go on without them. */
static struct error *plan_counters(struct perf_events *events)
{
    const struct collect_request *request = events->request;
    struct counters *counters = &events->counters;
    struct perf_event_attr timer = attributes_for(events, RING_SAMPLES);
    struct error *error =
        request->events.choice ? counter_plan_init(&counters->plan, request, &timer) : nullptr;
    if (error && request->events.choice != EVENTS_CYCLES)
        return error;
    if (error) {
        event_plan_deinit(&counters->plan);
        AUTO_FREE char *notice =
            string_format("%.*s; sampling with the kernel's timer.",
                          (int)strcspn(error->message, ".,\n"), error->message);
        request->notify(notice);
        error_destroy(error);
    }
    if (request->events.wants_bandwidth && (error = bandwidth_init(&counters->bandwidth))) {
        AUTO_FREE char *notice = string_format("there will be no bandwidth: %s", error->message);
        request->notify(notice);
        error_destroy(error);
    }
    return nullptr;
}

/* The descriptors of the events that do the watching. */
static u32_vector descriptors_of(const struct perf_events *events, enum ring_kind kind)
{
    u32_vector descriptors = {};
    vector_for (event, &events->attached)
        if (event->kind == kind)
            vector_push(&descriptors, (uint32_t)event->descriptor);
    vector_for (ring, &events->rings)
        if (ring->kind == kind && !is_attached(events))
            vector_push(&descriptors, (uint32_t)ring->descriptor);
    return descriptors;
}

static struct error *open_own_counters(struct perf_events *events)
{
    AUTO_VECTOR u32_vector timers = descriptors_of(events, RING_SAMPLES);
    return is_attached(events)
               ? nullptr
               : open_counters(events, events->request->is_system_wide ? -1 : 0, &timers);
}

struct error *perf_events_prepare_next_run(struct perf_events *events)
{
    counters_close(&events->counters);
    events->counters.run++;
    return open_own_counters(events);
}

struct error *perf_events_init(struct perf_events *events, const struct collect_request *request)
{
    *events = (struct perf_events){.request = request};
    TRY(open_anchor(events));
    TRY(plan_counters(events));
    /* Part of the allowance is shared with the user's other collections, so it may be less. */
    size_t budget;
    TRY(find_budget(events, &budget));
    budget = MIN(budget,
                 2 * LARGEST_SAMPLE_RING + (events->counters.plan.count ? LARGEST_EVENT_RING : 0));
    if (request->spares_memory)
        budget = MIN(budget, SPARING_LOCKED_MEMORY /
                                 MIN((size_t)sysconf(_SC_NPROCESSORS_ONLN), SMALL_MACHINE_CPUS));
    for (; plan_rings(events, budget); budget = budget * 3 / 4) {
        bool out_of_memory;
        struct error *error = open_rings(events, &out_of_memory);
        events->timer = attributes_for(events, RING_SAMPLES);
        size_event_stacks(events);
        if (!out_of_memory)
            return error ?: open_own_counters(events);
        error_destroy(error);
        close_rings(events);
    }
    return error_new(
        "there is too little locked memory for the kernel's sample buffers.\n"
        "Raise the limit (ulimit -l 8192), or wait for your other collections to end.");
}

void perf_events_deinit(struct perf_events *events)
{
    counters_deinit(&events->counters);
    vector_for (event, &events->attached)
        close(event->descriptor);
    vector_deinit(&events->attached);
    close_rings(events);
    vector_deinit(&events->rings);
    if (events->anchor > 0)
        close(events->anchor);
    events->anchor = -1;
}

struct error *perf_events_attach(struct perf_events *events, uint32_t tid)
{
    AUTO_VECTOR u32_vector timers = {};
    vector_for (ring, &events->rings) {
        if (ring->kind == RING_EVENTS)
            continue;
        struct perf_event_attr attributes = attributes_for(events, ring->kind);
        attributes.disabled = ring->kind == RING_SAMPLES && events->request->starts_paused;
        int descriptor = open_event(&attributes, (pid_t)tid, ring->cpu);
        if (descriptor < 0 && (errno == EACCES || errno == EPERM || errno == ESRCH))
            return error_advise(error_from_errno("cannot attach to %u", tid),
                                "You can attach to your own processes, unless they are "
                                "set-user-ID. Run Dwell as its owner, or as root.");
        if (descriptor < 0)
            return refusal(events);
        vector_push(&events->attached, {ring->kind, descriptor});
        if (ring->kind == RING_SAMPLES)
            vector_push(&timers, (uint32_t)descriptor);
        if (ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, ring->descriptor) != 0)
            return refusal(events);
    }
    return open_counters(events, (pid_t)tid, &timers);
}

void perf_events_switch(const struct perf_events *events, enum ring_kind kind, bool is_on)
{
    AUTO_VECTOR u32_vector descriptors = descriptors_of(events, kind);
    vector_for (descriptor, &descriptors)
        ioctl((int)*descriptor, is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
    if (kind == RING_SAMPLES)
        counters_switch(&events->counters, is_on);
}

/* Each event reads as its count, and then perhaps its losses. */
static uint64_t sum_of(const struct perf_events *events, enum ring_kind kind, size_t field)
{
    AUTO_VECTOR u32_vector descriptors = descriptors_of(events, kind);
    uint64_t total = 0, values[2];
    vector_for (descriptor, &descriptors)
        if (read((int)*descriptor, values, sizeof values) > (ssize_t)(field * sizeof *values))
            total += values[field];
    return total;
}

uint64_t perf_events_cpu_time(const struct perf_events *events)
{
    if (is_for_new_program(events) && events->request->ignores_children)
        return 0; /* the count includes them */
    return sum_of(events, is_attached(events) ? RING_SAMPLES : RING_CLOCKS, 0);
}

uint64_t perf_events_lost_samples(const struct perf_events *events)
{
    return sum_of(events, RING_SAMPLES, 1);
}

uint64_t perf_events_fill_time(const struct perf_events *events)
{
    return events->ring_sizes[RING_SAMPLES] / events->stack_copy_size * events->request->interval /
           (events->counters.plan.count ? 2 : 1);
}
