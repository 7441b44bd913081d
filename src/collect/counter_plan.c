#include "collect/counter_plan.h"

#include <errno.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "collect/perf_events.h"
#include "pmu/generic_events.h"

#define MOST_PRECISION 3
/* With more events than this, each is sampled less often, to bound the cost. */
#define EVENTS_AT_FULL_RATE 8
#define HIGHEST_FREQUENCY 10000

static void set_period(struct planned_event *event, const struct collect_request *request,
                       size_t count)
{
    struct perf_event_attr *attributes = &event->attributes;
    bool is_many = request->events.choice != EVENTS_LISTED && count > EVENTS_AT_FULL_RATE;
    double factor =
        (double)request->interval / MILLISECOND * (is_many && !event->has_access_details ? 2 : 1);
    if (event->is_unsampled) {
        attributes->sample_period = 0;
    } else if (attributes->sample_period) {
        attributes->sample_period = MAX((uint64_t)((double)attributes->sample_period * factor), 1);
    } else {
        /* With a fixed period, this field would make a sample of every software event. */
        attributes->sample_type |= PERF_SAMPLE_PERIOD;
        attributes->freq = true;
        attributes->sample_freq = MIN(MAX((uint64_t)(1000 / factor), 1), HIGHEST_FREQUENCY);
    }
}

static void complete(struct planned_event *event, const struct collect_request *request,
                     const struct perf_event_attr *timer)
{
    const struct event_request *wanted = &request->events;
    struct perf_event_attr *attributes = &event->attributes;
    bool has_own_mode = attributes->exclude_user || attributes->exclude_kernel;
    event->is_unsampled |= wanted->only_counts;
    attributes->exclude_user |= !has_own_mode && wanted->mode == MODE_KERNEL;
    attributes->exclude_kernel |=
        !attributes->exclude_user && (timer->exclude_kernel || wanted->mode == MODE_USER);
    attributes->exclude_hv = attributes->exclude_kernel;
    attributes->read_format = timer->read_format | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attributes->inherit = timer->inherit;
    attributes->inherit_thread = timer->inherit_thread;
    attributes->disabled = !event->joins_group;
    attributes->enable_on_exec = timer->enable_on_exec && !event->joins_group;
    attributes->use_clockid = attributes->sample_id_all = true;
    attributes->clockid = timer->clockid;
    attributes->sample_type = COUNTER_SAMPLE_START;
    if (event->is_unsampled) {
        attributes->precise_ip = event->wants_most_precision = false;
        return;
    }
    attributes->sample_type |=
        timer->sample_type | (wanted->wants_addresses ? PERF_SAMPLE_ADDR : 0) |
        (event->has_access_details ? PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC
                                   : 0);
    attributes->exclude_callchain_user = true;
    attributes->sample_regs_user = timer->sample_regs_user;
    attributes->sample_stack_user = timer->sample_stack_user;
}

static int open_on_trial(const struct planned_event *event, const struct collect_request *request,
                         int leader)
{
    int cpu = 0;
    while (event->has_cpus && cpu < CPU_SETSIZE - 1 && !CPU_ISSET(cpu, &event->cpus))
        cpu++;
    struct perf_event_attr attributes = event->attributes;
    attributes.disabled = leader < 0;
    attributes.enable_on_exec = false;
    return perf_event_open(&attributes, request->is_system_wide ? -1 : 0,
                           request->is_system_wide ? cpu : -1, leader);
}

/* Leaves the attributes as the kernel took them. */
static int open_as_best_it_can(struct planned_event *event, const struct collect_request *request,
                               int leader)
{
    struct perf_event_attr *attributes = &event->attributes;
    /* An access has no address unless its sample is precise. */
    unsigned least =
        event->wants_most_precision ? event->has_access_details : attributes->precise_ip;
    for (unsigned precision = event->wants_most_precision ? MOST_PRECISION : least;; precision--) {
        attributes->precise_ip = precision;
        attributes->exclude_guest = false;
        int descriptor = open_on_trial(event, request, leader);
        if (descriptor < 0 && errno == EOPNOTSUPP) { /* some cannot count in a virtual machine */
            attributes->exclude_guest = true;
            descriptor = open_on_trial(event, request, leader);
        }
        if (descriptor >= 0 || precision == least)
            return descriptor;
    }
}

static bool happens_only_in_kernel(const struct perf_event_attr *attributes)
{
    return attributes->type == PERF_TYPE_TRACEPOINT ||
           (attributes->type == PERF_TYPE_SOFTWARE &&
            (attributes->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
             attributes->config == PERF_COUNT_SW_CPU_MIGRATIONS));
}

static struct error *needs_the_kernel(const struct planned_event *event)
{
    return error_new("%s is counted in the kernel, which ordinary users may not watch here.\n"
                     "An administrator can allow it: sudo sysctl kernel.perf_event_paranoid=1",
                     event->name);
}

static struct error *refusal_of(const struct planned_event *event,
                                const struct collect_request *request)
{
    int number = errno;
    CLEANUP(string_vector_deinit) string_vector cores = pmu_list_cores();
    if (event->is_hardware && !cores.count)
        return error_new("this machine has no hardware counters, so it cannot count %s.\n"
                         "A virtual machine has them only if its host passes them on.",
                         event->name);
    if ((number == EACCES || number == EPERM) && !event->attributes.exclude_kernel && geteuid())
        return needs_the_kernel(event);
    errno = number;
    struct error *error = error_from_errno("the kernel refused the event %s", event->name);
    if (number == EACCES || number == EPERM)
        return error_advise(error, "It needs root, or: sudo sysctl kernel.perf_event_paranoid=0");
    if (starts_with(event->name, "ibs_") && !request->is_system_wide)
        return error_advise(error,
                            "Ordinary users need Linux 6.14 for IBS, and root needs 6.2 or else "
                            "--analyze-system.");
    if (event->joins_group)
        return error_advise(error,
                            "Its group may have more events than the processor has counters.");
    if (event->attributes.precise_ip)
        return error_advise(
            error, "The processor, or this virtual machine, may lack precise samples of it.");
    return error_advise(error,
                        "The processor may lack that event, or may only count it: add :count");
}

/* Opens the events from `first` to `end`, in one group with those opened before. */
static struct error *try_group(struct planned_event *first, const struct planned_event *end,
                               const struct collect_request *request, u32_vector *opened)
{
    int leader = opened->count ? (int)opened->items[0] : -1;
    for (struct planned_event *event = first; event < end; event++) {
        if (happens_only_in_kernel(&event->attributes) && event->attributes.exclude_kernel)
            return needs_the_kernel(event);
        int descriptor = open_as_best_it_can(event, request, leader);
        if (descriptor < 0)
            return refusal_of(event, request);
        vector_push(opened, (uint32_t)descriptor);
        leader = leader < 0 ? descriptor : leader;
    }
    return nullptr;
}

static void close_all(u32_vector *descriptors)
{
    vector_for (descriptor, descriptors)
        close((int)*descriptor);
    vector_deinit(descriptors);
}

static struct planned_event *end_of_group(const struct event_plan *plan,
                                          struct planned_event *first)
{
    struct planned_event *end = first + 1;
    while (end < plan->items + plan->count && end->joins_group)
        end++;
    return end;
}

static bool is_planned(const struct planned_event *event, const struct planned_event *first)
{
    for (; first < event; first++)
        if (equal(first->name, event->name))
            return true;
    return false;
}

static void drop(struct event_plan *plan, struct planned_event *first, struct planned_event *end)
{
    for (struct planned_event *event = first; event < end; event++)
        free(event->name);
    memmove(first, end, (size_t)(plan->items + plan->count - end) * sizeof *first);
    plan->count -= (size_t)(end - first);
}

static struct error *keep_what_opens(struct event_plan *plan, const struct collect_request *request)
{
    for (struct planned_event *first = plan->items; first < plan->items + plan->count;) {
        struct planned_event *end = end_of_group(plan, first);
        for (const struct planned_event *event = first; event < end; event++)
            if (!first->is_optional && is_planned(event, plan->items))
                return error_new("the event %s is asked for twice.", event->name);
        CLEANUP(close_all) u32_vector opened = {};
        struct error *error = try_group(first, end, request, &opened);
        if (error && !first->is_optional)
            return error;
        if (error && end[-1].has_access_details)
            request->notify(error->message);
        if (failed(error) || is_planned(first, plan->items))
            drop(plan, first, end);
        else
            first = end;
    }
    return nullptr;
}

static bool share_counters(const struct planned_event *a, const struct planned_event *b)
{
    return a->is_hardware && b->is_hardware && a->has_cpus == b->has_cpus &&
           (!a->has_cpus || CPU_EQUAL(&a->cpus, &b->cpus));
}

/*
 * The kernel takes a group only if it fits the counters, so that tells what one run can hold.
 * Events that need no counter go in the first.
 */
static void divide_into_runs(struct event_plan *plan, const struct collect_request *request)
{
    AUTO_FREE bool *is_placed = allocate(plan->count, sizeof *is_placed);
    vector_for (kind, plan) {
        CLEANUP(close_all) u32_vector opened = {};
        uint32_t run = 0;
        for (struct planned_event *first = kind, *end; first < plan->items + plan->count;
             first = end) {
            end = end_of_group(plan, first);
            if (is_placed[first - plan->items] || !share_counters(kind, first) ||
                first->joins_group)
                continue;
            if (failed(try_group(first, end, request, &opened))) {
                close_all(&opened);
                error_destroy(try_group(first, end, request, &opened));
                run++;
            }
            for (struct planned_event *event = first; event < end; event++) {
                event->run = run;
                is_placed[event - plan->items] = true;
            }
        }
    }
}

struct error *advise_nearest_analysis(struct error *error, const struct collect_request *request)
{
    bool has_events =
        error && error->number != EACCES && error->number != EPERM && error->number != ENOSYS;
    if (has_events && request->events.choice == EVENTS_MEMORY)
        return error_advise(
            error, "The nearest that works shows which data is first touched, and by what: "
                   "dwell collect-with runsa --knob event-config=page-faults --knob "
                   "analyze-mem-objects=true -- PROGRAM\n"
                   "For the time of each function and loop: dwell collect hotspots -- PROGRAM");
    return error_advise(error,
                        "The nearest analysis that works: dwell collect hotspots -- PROGRAM");
}

struct error *counter_plan_init(struct event_plan *plan, const struct collect_request *request,
                                const struct perf_event_attr *timer)
{
    *plan = (struct event_plan){};
    TRY(event_plan_add(plan, &request->events));
    if (!plan->count)
        return error_new("event-config names no event.");
    vector_for (event, plan) {
        complete(event, request, timer);
        set_period(event, request, plan->count);
    }
    TRY(keep_what_opens(plan, request));
    bool has_accesses = false;
    vector_for (event, plan)
        has_accesses |= event->has_access_details;
    if (request->events.choice == EVENTS_MEMORY && !has_accesses)
        request->notify(NO_ACCESS_SAMPLES);
    if (request->events.allows_runs)
        divide_into_runs(plan, request);
    return nullptr;
}
