#include "result/cut.h"

#include "result/tidy.h"

static void reduce(uint64_t *total, uint64_t amount)
{
    *total = subtract_or_zero(*total, amount);
}

static uint32_t task_of(const struct recording *recording, uint32_t thread)
{
    return recording->threads.items[thread].task;
}

/* A task's readings on both sides of the cut, and its sampled ticks between them. */
struct straddle {
    struct clock_record before, after;
    uint64_t early_ticks, late_ticks;
};

/* The ticks that have no sample are taken to be spread evenly between the two readings. */
static struct clock_record clock_at_cut(const struct recording *recording, uint32_t task,
                                        const struct straddle *around, uint64_t cut)
{
    struct clock_record clock = around->before;
    uint64_t from = MAX(clock.time, recording->threads.items[task].start_time);
    uint64_t unsampled = subtract_or_zero(around->after.ticks,
                                          clock.ticks + around->early_ticks + around->late_ticks);
    double share = from < cut && around->after.time
                       ? (double)(cut - from) / (double)(around->after.time - from)
                       : 0;
    uint64_t ticks = around->early_ticks + (uint64_t)((double)unsampled * share);
    clock.ticks += ticks;
    clock.cpu_time += ticks * recording->facts.interval;
    return clock;
}

/* By task. The caller frees them. */
static struct clock_record *clocks_at_cut(const struct recording *recording, uint64_t cut)
{
    AUTO_FREE struct straddle *tasks = allocate(recording->threads.count, sizeof *tasks);
    vector_for (clock, &recording->clocks) {
        struct straddle *around = &tasks[task_of(recording, clock->thread)];
        if (clock->time <= cut)
            around->before = *clock;
        else if (!around->after.time)
            around->after = *clock;
    }
    vector_for (sample, &recording->samples) {
        struct straddle *around = &tasks[task_of(recording, sample->thread)];
        if (sample->time > around->before.time && sample->time <= cut)
            around->early_ticks += sample->ticks;
        else if (sample->time > cut && sample->time <= around->after.time)
            around->late_ticks += sample->ticks;
    }
    struct clock_record *clocks = allocate(recording->threads.count, sizeof *clocks);
    for (uint32_t task = 0; task < recording->threads.count; task++)
        clocks[task] = clock_at_cut(recording, task, &tasks[task], cut);
    return clocks;
}

static void cut_samples_and_clocks(struct recording *recording, uint64_t cut)
{
    AUTO_FREE struct clock_record *at_cut = clocks_at_cut(recording, cut);
    size_t kept = 0;
    vector_for (sample, &recording->samples) {
        if (sample->time > cut) {
            sample->time -= cut;
            recording->samples.items[kept++] = *sample;
        }
    }
    recording->samples.count = kept;
    kept = 0;
    vector_for (clock, &recording->clocks) {
        const struct clock_record *start = &at_cut[task_of(recording, clock->thread)];
        if (clock->time > cut)
            recording->clocks.items[kept++] =
                (struct clock_record){clock->thread, clock->time - cut,
                                      subtract_or_zero(clock->cpu_time, start->cpu_time),
                                      subtract_or_zero(clock->ticks, start->ticks)};
    }
    recording->clocks.count = kept;
}

/* A row without amounts tells of a state, which may last. */
static void cut_series(u64_vector *cells, const struct series_type *type, uint64_t cut)
{
    size_t span = series_field(type, ROLE_SPAN), amount = series_field(type, ROLE_AMOUNT), kept = 0;
    for (size_t at = 0; at < cells->count; at += type->field_count) {
        uint64_t *row = &cells->items[at], early = subtract_or_zero(cut, row[0]);
        if (early && amount && (!span || row[span] <= early))
            continue;
        if (early && span) {
            reduce(&row[span], early);
            reduce(&row[amount ?: span], amount ? early : 0);
        }
        reduce(&row[0], cut);
        memmove(&cells->items[kept], row, type->field_count * sizeof *row);
        kept += type->field_count;
    }
    cells->count = kept;
}

static void cut_threads(struct recording *recording, uint64_t cut)
{
    AUTO_FREE bool *is_gone = allocate(recording->threads.count, sizeof *is_gone);
    vector_for (thread, &recording->threads)
        is_gone[thread->task] |= thread->end_time && thread->end_time <= cut;
    vector_for (sample, &recording->samples)
        is_gone[task_of(recording, sample->thread)] = false;
    vector_for (clock, &recording->clocks)
        is_gone[task_of(recording, clock->thread)] = false;
    vector_for (thread, &recording->threads) {
        reduce(&thread->start_time, cut);
        if (thread->end_time)
            thread->end_time = MAX(subtract_or_zero(thread->end_time, cut), 1);
        if (is_gone[thread->task])
            thread->task = DROPPED_THREAD;
    }
}

static void cut_totals(struct recording *recording, uint64_t cut)
{
    struct progress_record *progress = &recording->progress, before = {};
    vector_for (earlier, &recording->earlier_progress)
        if (earlier->time <= cut)
            before = *earlier;
    progress->time -= cut;
    reduce(&progress->lost_samples, before.lost_samples);
    reduce(&progress->lost_mappings, before.lost_mappings);
    reduce(&progress->lost_wait_events, before.lost_wait_events);
    reduce(&progress->throttles, before.throttles);
    reduce(&progress->copied_stack_bytes, before.copied_stack_bytes);
    reduce(&progress->paused_time, before.paused_time);
    progress->paused_time = MIN(progress->paused_time, progress->time);
    /* These are not known for the moment of the cut. */
    struct end_record *end = &recording->end;
    progress->cpu_time = end->charged_time = end->charged_kernel_time = end->stolen_time = 0;
    recording->facts.start_date += cut;
}

void recording_keep_end(struct recording *recording)
{
    uint64_t kept_time = recording->facts.kept_time;
    if (!kept_time || recording->progress.time <= kept_time)
        return;
    uint64_t cut = recording->cut_time = recording->progress.time - kept_time;
    cut_samples_and_clocks(recording, cut);
    for (size_t id = 0; id < SERIES_COUNT; id++)
        cut_series(&recording->series[id], &series_types[id], cut);
    cut_threads(recording, cut);
    cut_totals(recording, cut);
    vector_for (symbol, &recording->symbols) {
        reduce(&symbol->earliest_time, cut);
        reduce(&symbol->latest_time, cut);
    }
    size_t kept = 0;
    vector_for (mark, &recording->marks)
        if (*mark >= cut)
            recording->marks.items[kept++] = *mark - cut;
    recording->marks.count = kept;
}
