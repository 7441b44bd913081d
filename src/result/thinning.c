#include "result/thinning.h"

#include "base/sort.h"
#include "result/tidy.h"

#define MERGED_NAME "[merged threads]"
#define MERGED_PROCESS_NAME "[merged processes]"
#define MOST_MERGED_NAMES 64
#define STRETCHES_WORTH_A_THREAD 4

struct task {
    struct clock_record clock; /* its last reading */
    uint64_t ticks, ticks_since_clock;
    uint64_t end_time;
    uint32_t last_record;
    bool is_merged;
};

struct thinning {
    struct recording *recording;
    uint32_t stride;
    struct task *tasks; /* by thread; only a task's first is used */
    uint32_t *heirs;    /* by thread: the record that takes what was its own */
};

static struct task *task_of(const struct thinning *work, uint32_t thread)
{
    return &work->tasks[work->recording->threads.items[thread].task];
}

/* Whether a newcomer of that weight replaces the one drawn, when all together weigh `total`. */
static bool draws(uint64_t weight, uint64_t total)
{
    static thread_local unsigned short random_state[3] = {0x330e, 0xabcd, 0x1234};
    return erand48(random_state) * (double)total <= (double)weight;
}

static void survey_tasks(struct thinning *work, uint64_t start_time)
{
    struct recording *recording = work->recording;
    vector_for (clock, &recording->clocks)
        task_of(work, clock->thread)->clock = *clock;
    vector_for (sample, &recording->samples) {
        struct task *task = task_of(work, sample->thread);
        task->ticks += sample->ticks;
        task->ticks_since_clock += sample->time > task->clock.time ? sample->ticks : 0;
    }
    vector_for (thread, &recording->threads) {
        struct task *task = &work->tasks[thread->task];
        if (!thread->end_time)
            continue;
        task->end_time = thread->end_time;
        task->last_record = (uint32_t)(thread - recording->threads.items);
        task->is_merged = thread->start_time >= start_time &&
                          (thread->merged_count ||
                           task->ticks < (uint64_t)STRETCHES_WORTH_A_THREAD * work->stride);
    }
}

/* Threads merge within a process that stays. Processes that go merge by their name. */
static void choose_heirs(struct thinning *work)
{
    struct recording *recording = work->recording;
    AUTO_FREE bool *stays = allocate(recording->processes.count, sizeof *stays);
    vector_for (thread, &recording->threads)
        stays[thread->process] |= !work->tasks[thread->task].is_merged;
    CLEANUP(intern_table_deinit) struct intern_table names = {};
    CLEANUP(map_deinit) struct map heir_by_group = {};
    for (uint32_t i = 0; i < recording->threads.count; i++) {
        struct thread_record *thread = &recording->threads.items[i];
        struct task *task = &work->tasks[thread->task];
        work->heirs[i] = task->is_merged && thread->task != i ? work->heirs[thread->task] : i;
        if (!task->is_merged || thread->task != i)
            continue;
        uint32_t process = recording->threads.items[task->last_record].process;
        const char *name = recording->processes.items[process].name;
        if (names.values.count >= MOST_MERGED_NAMES && !intern_has(&names, name))
            name = MERGED_PROCESS_NAME;
        uint32_t *heir = map_slot(
            &heir_by_group, stays[process] ? process : pair_key(1, intern_string(&names, name)));
        uint32_t count = MAX(recording->threads.items[task->last_record].merged_count, 1);
        if (*heir == NONE) {
            *heir = i;
            *thread = (struct thread_record){
                process, 0, i, thread->start_time, MERGED_NAME, .marked_task = ""};
            if (!stays[process])
                recording->processes.items[process] = (struct process_record){.name = name};
        }
        struct thread_record *merged = &recording->threads.items[work->heirs[i] = *heir];
        merged->merged_count += count;
        merged->start_time = MIN(merged->start_time, thread->start_time);
        merged->end_time = MAX(merged->end_time, task->end_time);
    }
}

/* Turns each reading into what it adds to the one before, and gives it to the heir. */
static void split_clocks(struct thinning *work)
{
    struct recording *recording = work->recording;
    AUTO_FREE struct clock_record *last = allocate(recording->threads.count, sizeof *last);
    size_t kept = 0;
    vector_for (clock, &recording->clocks) {
        struct task *task = task_of(work, clock->thread);
        struct clock_record *before = &last[task - work->tasks];
        struct clock_record step = {work->heirs[clock->thread], clock->time,
                                    clock->cpu_time - before->cpu_time,
                                    clock->ticks - before->ticks};
        *before = *clock;
        /* The time of a task that never had a tick is not to be shared among others' samples. */
        if (!task->is_merged || task->ticks || task->clock.ticks)
            recording->clocks.items[kept++] = step;
    }
    recording->clocks.count = kept;
    for (uint32_t i = 0; i < recording->threads.count; i++) {
        const struct task *task = &work->tasks[i];
        if (task->is_merged && task->ticks_since_clock)
            vector_push(&recording->clocks,
                        {work->heirs[i], task->end_time + recording->facts.time_unit,
                         task->ticks_since_clock * recording->facts.interval,
                         task->ticks_since_clock});
    }
}

static int by_time(const void *a, const void *b)
{
    return COMPARE(((const struct clock_record *)a)->time, ((const struct clock_record *)b)->time);
}

static void thin_clocks(struct thinning *work)
{
    struct recording *recording = work->recording;
    split_clocks(work);
    vector_sort(&recording->clocks, by_time);
    AUTO_FREE struct {
        struct clock_record sum;
        uint64_t next_ticks;
        size_t place;
    } *open = allocate(recording->threads.count, sizeof *open);
    size_t kept = 0;
    vector_for (step, &recording->clocks) {
        auto own = &open[recording->threads.items[step->thread].task];
        if (own->sum.ticks >= own->next_ticks) {
            own->next_ticks = own->sum.ticks + work->stride;
            own->place = kept++;
        }
        own->sum =
            (struct clock_record){step->thread, step->time, own->sum.cpu_time + step->cpu_time,
                                  own->sum.ticks + step->ticks};
        recording->clocks.items[own->place] = own->sum;
    }
    recording->clocks.count = kept;
    vector_sort(&recording->clocks, by_time);
}

/* No stretch reaches across a task's last reading, which is compared with the ticks before it. */
static void thin_samples(struct thinning *work)
{
    struct recording *recording = work->recording;
    AUTO_FREE uint32_t *open = allocate_indexes(2 * recording->threads.count);
    uint32_t kept = 0;
    vector_for (each, &recording->samples) {
        struct recorded_sample sample = *each;
        sample.thread = work->heirs[sample.thread];
        const struct task *task = task_of(work, sample.thread);
        uint32_t *place =
            &open[2 * sample.thread + (!task->is_merged && sample.time > task->clock.time)];
        if (*place == NONE || sample.ticks >= work->stride ||
            recording->samples.items[*place].ticks >= work->stride) {
            *place = sample.ticks < work->stride ? kept : *place;
            recording->samples.items[kept++] = sample;
            continue;
        }
        struct recorded_sample *drawn = &recording->samples.items[*place];
        uint32_t ticks = drawn->ticks + sample.ticks;
        if (draws(sample.ticks, ticks))
            *drawn = sample;
        drawn->ticks = ticks;
    }
    recording->samples.count = kept;
    vector_sort_by_leading_key(&recording->samples);
}

static void join_rows(const struct series_type *type, uint64_t *drawn, const uint64_t *row)
{
    size_t weight = series_field(type, ROLE_AMOUNT);
    bool replaces = !weight || draws(row[weight], row[weight] + drawn[weight]);
    for (size_t field = 0; field < type->field_count; field++) {
        if (role_of(type, field) == ROLE_AMOUNT)
            drawn[field] += row[field];
        else if (replaces)
            drawn[field] = row[field];
    }
}

void series_thin(const struct series_type *type, u64_vector *cells, uint64_t stretch)
{
    CLEANUP(intern_table_deinit) struct intern_table keys = {};
    size_t width = type->field_count, kept = 0;
    for (size_t at = 0; at < cells->count; at += width) {
        const uint64_t *row = &cells->items[at];
        uint64_t key[MOST_SERIES_FIELDS] = {row[0] / stretch};
        size_t size = 1;
        for (size_t field = 1; field < width; field++)
            if (type->fields[field] & AS_KEY)
                key[size++] = row[field];
        size_t place = width * intern(&keys, key, size * sizeof *key);
        if (place < kept) {
            join_rows(type, &cells->items[place], row);
        } else {
            memmove(&cells->items[kept], row, width * sizeof *row);
            kept += width;
        }
    }
    cells->count = kept;
}

void recording_thin(struct recording *recording, uint32_t stride, uint64_t start_time)
{
    AUTO_FREE struct task *tasks = allocate(recording->threads.count, sizeof *tasks);
    AUTO_FREE uint32_t *heirs = allocate_indexes(recording->threads.count);
    struct thinning work = {recording, stride, tasks, heirs};
    survey_tasks(&work, start_time);
    choose_heirs(&work);
    thin_clocks(&work);
    thin_samples(&work);
    series_renumber(recording->series, ROLE_THREAD, series_look_up, heirs);
    series_sort(recording->series);
    for (size_t id = 0; id < SERIES_COUNT; id++)
        series_thin(&series_types[id], &recording->series[id], stride * recording->facts.interval);
    series_sort(recording->series);
    for (uint32_t i = 0; i < recording->threads.count; i++)
        if (heirs[i] != i)
            recording->threads.items[i].task = DROPPED_THREAD;
}
