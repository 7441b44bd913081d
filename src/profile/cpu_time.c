/*
 * A thread's timer ticks once per interval of its CPU time, and each tick is a sample unless it
 * fell in the kernel, where that is not permitted, or was lost. The kernel's clock for the thread
 * gives the number of ticks, so those that are missing are known. Its time is then divided evenly
 * among all its ticks, which also shares out the last, unfinished interval.
 */
#include "profile/cpu_time.h"

#include <math.h>

#include "base/clock.h"

/* Timers slip a little. Past this share, missing ticks with no known cause are shown as such. */
#define TOLERATED_SLIP 0.02
#define SLOWEST_SCHEDULER_TICK (10.0 * MILLISECOND)
#define MOST_PIECES_PER_READING 32
#define MOST_INTERVALS_PER_TICK 4 /* more, and the samples do not stand for the thread */
#define HEAVIEST_TICK (4 * SECOND)

struct reading {
    const struct clock_record *clock;
    double missing; /* ticks without a sample, so far */
};

struct task {
    const struct reading *last; /* null if its clock was never read */
    uint64_t samples;           /* their ticks, up to that reading */
    double missing, tick_weight;
    double rounding; /* carried from one sample to the next */
    double placed;   /* of its missing ticks */
    uint64_t placed_until;
};

struct accounts {
    const struct recording *recording;
    struct task *tasks; /* by thread record; only a task's first is used */
    VECTOR(struct reading) readings;
    double scale;
    uint64_t sampled_ticks;
    double shares[FUNCTION_KIND_COUNT]; /* of the missing ticks */
    struct unsampled_times *rest;
};

static struct task *task_of(const struct accounts *accounts, uint32_t thread)
{
    return &accounts->tasks[accounts->recording->threads.items[thread].task];
}

/* The event's clock runs on while a hypervisor has the CPU. The scheduler's does not. */
static double scale_for_stolen_time(const struct recording *recording)
{
    const struct end_record *end = &recording->end;
    uint64_t counted = recording->progress.cpu_time;
    if (end->processes_left || !end->stolen_time || counted <= end->charged_time)
        return 1;
    uint64_t excess = MIN(counted - end->charged_time, end->stolen_time);
    return (double)(counted - excess) / (double)counted;
}

static int by_time(const void *a, const void *b)
{
    const struct clock_record *left = ((const struct reading *)a)->clock;
    const struct clock_record *right = ((const struct reading *)b)->clock;
    return COMPARE(left->time, right->time) ?: COMPARE(left, right);
}

static void compare_clocks_with_samples(struct accounts *accounts)
{
    const struct recording *recording = accounts->recording;
    vector_for (clock, &recording->clocks)
        vector_push(&accounts->readings, {clock, 0});
    vector_sort(&accounts->readings, by_time);
    size_t next = 0;
    AUTO_FREE uint64_t *seen = allocate(recording->threads.count, sizeof *seen);
    vector_for (reading, &accounts->readings) {
        for (; next < recording->samples.count &&
               recording->samples.items[next].time <= reading->clock->time;
             next++)
            seen[recording->threads.items[recording->samples.items[next].thread].task] +=
                recording->samples.items[next].ticks;
        struct task *task = task_of(accounts, reading->clock->thread);
        task->last = reading;
        task->samples = seen[task - accounts->tasks];
        reading->missing =
            round((double)reading->clock->ticks * accounts->scale) - (double)task->samples;
    }
}

/*
 * Threads that end leave timers unfinished, which can pass for ticks in the kernel. The scheduler's
 * own split bounds that. It is a sample too, and a process may end before its first.
 */
static double most_kernel_ticks(const struct recording *recording)
{
    const struct end_record *end = &recording->end;
    if ((double)end->charged_time < (1 - TOLERATED_SLIP) * (double)recording->progress.cpu_time)
        return INFINITY;
    double charged = (double)end->charged_kernel_time;
    size_t processes = recording->processes.count + 1;
    vector_for (thread, &recording->threads)
        processes += thread->merged_count;
    double doubt =
        2 * sqrt(charged * SLOWEST_SCHEDULER_TICK) + (double)processes * SLOWEST_SCHEDULER_TICK;
    return (charged + doubt) / (double)recording->facts.interval;
}

/*
 * The kernel hands a running timer from one thread to the next, so one thread may get another's
 * tick. Only the sum is exact, and the threads that lack ticks share it.
 */
static void explain_missing_ticks(struct accounts *accounts)
{
    const struct recording *recording = accounts->recording;
    double net = 0, gross = 0;
    for (size_t i = 0; i < recording->threads.count; i++) {
        double missing = accounts->tasks[i].last ? accounts->tasks[i].last->missing : 0;
        net += missing;
        gross += fmax(missing, 0);
    }
    net = fmax(net, 0);
    double lost =
        recording->damaged_bytes ? net : fmin((double)recording->progress.lost_samples, net);
    bool is_kernel = !recording->facts.kernel_sampled && !recording->progress.throttles;
    if (is_kernel)
        net = fmin(net, lost + most_kernel_ticks(recording));
    else if (net - lost <= TOLERATED_SLIP * (double)accounts->sampled_ticks)
        net = lost;
    if (!net)
        return;
    accounts->shares[FUNCTION_LOST] = lost / net;
    accounts->shares[is_kernel ? FUNCTION_KERNEL : FUNCTION_UNSAMPLED] = 1 - lost / net;
    for (size_t i = 0; i < recording->threads.count; i++)
        if (accounts->tasks[i].last)
            accounts->tasks[i].missing = fmax(accounts->tasks[i].last->missing, 0) * net / gross;
}

static void add_rest(struct accounts *accounts, uint32_t thread, enum function_kind kind,
                     double amount, uint64_t from, uint64_t to)
{
    if (amount < 1)
        return;
    double ticks = ceil(amount / (double)accounts->recording->facts.interval);
    uint64_t pieces = from < to ? (uint64_t)fmin(ticks, MOST_PIECES_PER_READING) : 1;
    uint64_t whole = (uint64_t)fmin(amount, 0x1p62), span = subtract_or_zero(to, from);
    for (uint64_t i = 0; i < pieces; i++)
        vector_push(accounts->rest, {from + span / (2 * pieces) * (2 * i + 1),
                                     whole / pieces + (i < whole % pieces), thread, kind, NONE});
}

/* Missing ticks are placed in time between the readings that first showed them. */
static void place_missing_ticks(struct accounts *accounts)
{
    const struct recording *recording = accounts->recording;
    vector_for (reading, &accounts->readings) {
        const struct clock_record *clock = reading->clock;
        struct task *task = task_of(accounts, clock->thread);
        double cpu_time = (double)task->last->clock->cpu_time * accounts->scale;
        double ticks = (double)task->samples + task->missing;
        uint64_t from = MAX(task->placed_until, recording->threads.items[clock->thread].start_time);
        task->tick_weight =
            ticks >= 1 ? fmin(cpu_time / ticks,
                              fmin(MOST_INTERVALS_PER_TICK * (double)recording->facts.interval,
                                   HEAVIEST_TICK))
                       : fmin(cpu_time, (double)recording->facts.interval);
        double due = reading == task->last ? task->missing : fmin(reading->missing, task->missing);
        for (enum function_kind kind = FUNCTION_KERNEL; kind < FUNCTION_KIND_COUNT; kind++)
            add_rest(accounts, clock->thread, kind,
                     (due - task->placed) * task->tick_weight * accounts->shares[kind], from,
                     clock->time);
        if (reading == task->last)
            add_rest(accounts, clock->thread, FUNCTION_UNSAMPLED,
                     cpu_time - ticks * task->tick_weight, from, clock->time);
        task->placed = fmax(task->placed, due);
        task->placed_until = clock->time;
    }
}

static uint64_t weigh_samples(struct accounts *accounts, uint32_t *weights)
{
    const struct recording *recording = accounts->recording;
    uint32_t interval = (uint32_t)MIN(recording->facts.interval, HEAVIEST_TICK);
    uint64_t total = 0;
    for (size_t i = 0; i < recording->samples.count; i++) {
        const struct recorded_sample *sample = &recording->samples.items[i];
        struct task *task = task_of(accounts, sample->thread);
        uint64_t clocked = MIN(sample->ticks, task->samples);
        task->samples -= clocked;
        double exact = (double)clocked * task->tick_weight + task->rounding;
        task->rounding = exact - (double)(uint64_t)exact;
        uint64_t weight = (uint64_t)exact + (sample->ticks - clocked) * interval;
        weights[i] = (uint32_t)MIN(weight, UINT32_MAX);
        if (weight > weights[i])
            vector_push(accounts->rest, {sample->time, weight - weights[i], sample->thread,
                                         FUNCTION_NAMED, sample->node});
        total += weights[i];
    }
    return total;
}

/*
 * What no thread's clock showed. The scheduler also charges a process for its end, after its
 * events are gone, and that is time in the kernel.
 */
static void add_remainders(struct accounts *accounts, uint64_t explained)
{
    const struct recording *recording = accounts->recording;
    vector_for (rest, accounts->rest)
        explained += rest->amount;
    uint64_t counted = (uint64_t)((double)recording->progress.cpu_time * accounts->scale);
    uint64_t uncounted = subtract_or_zero(recording->end.charged_time, MAX(counted, explained));
    uint64_t in_kernel = MIN(uncounted, recording->end.charged_kernel_time);
    uint64_t unknown = subtract_or_zero(counted, explained) + uncounted - in_kernel;

    bool is_alone = recording->threads.count > 0;
    vector_for (thread, &recording->threads)
        is_alone &= thread->task == 0;
    uint32_t owner = is_alone ? (uint32_t)recording->threads.count - 1 : NONE;
    /* A sliver is not worth a row, nor a thread that does not exist. */
    uint64_t least = MAX(recording->facts.interval, is_alone ? 0 : explained / 200);
    uint64_t end = recording->progress.time;
    if (in_kernel >= least)
        add_rest(accounts, owner, FUNCTION_KERNEL, (double)in_kernel, is_alone ? end : 0, end);
    /* Where no clock was read, lost samples are not yet accounted for. */
    uint64_t lost = recording->progress.lost_samples * recording->facts.interval;
    vector_for (rest, accounts->rest)
        lost = subtract_or_zero(lost, rest->kind == FUNCTION_LOST ? rest->amount : 0);
    if (MIN(lost, unknown) >= least) {
        add_rest(accounts, owner, FUNCTION_LOST, (double)MIN(lost, unknown), 0, end);
        unknown -= MIN(lost, unknown);
    }
    if (unknown >= least)
        add_rest(accounts, owner, recording->damaged_bytes ? FUNCTION_LOST : FUNCTION_UNSAMPLED,
                 (double)unknown, 0, end);
}

void account_cpu_time(const struct recording *recording, uint32_t *weights,
                      struct unsampled_times *rest)
{
    AUTO_FREE struct task *tasks = allocate(recording->threads.count, sizeof *tasks);
    struct accounts accounts = {
        .recording = recording,
        .tasks = tasks,
        .scale = scale_for_stolen_time(recording),
        .rest = rest,
    };
    vector_for (sample, &recording->samples)
        accounts.sampled_ticks += sample->ticks;
    compare_clocks_with_samples(&accounts);
    explain_missing_ticks(&accounts);
    place_missing_ticks(&accounts);
    add_remainders(&accounts, weigh_samples(&accounts, weights));
    vector_deinit(&accounts.readings);
}
