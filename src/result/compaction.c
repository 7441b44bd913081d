#include "result/compaction.h"

#include <sys/mman.h>

#include "base/file.h"
#include "result/thinning.h"
#include "result/tidy.h"

#define FEWEST_EVENTS 200
#define LONGEST_STRIDE (MOST_TICKS_PER_SAMPLE / 2)

struct attempt {
    const struct compaction *plan;
    struct bytes file;
    struct recording_reader reader;
    struct recorder *out;
    struct map used_generated_modules; /* by id, over all segments so far */
    uint64_t last_segment, copied_until;
    size_t events, threads; /* written so far */
    bool has_more;
};

static void write_threads(struct recorder *out, const struct recording *in)
{
    AUTO_FREE bool *is_written = allocate(in->processes.count, sizeof *is_written);
    for (size_t i = 0; i < in->threads.count; i++) {
        struct thread_record thread = in->threads.items[i];
        uint32_t process = thread.process;
        thread.process = in->process_ids.items[process];
        thread.task = in->task_ids.items[i];
        if (!is_written[process])
            recorder_add_process(out, thread.process, &in->processes.items[process]);
        is_written[process] = true;
        recorder_add_thread(out, in->thread_ids.items[i], &thread);
    }
}

static uint32_t write_module(struct recorder *out, const struct recording *in, bool *is_written,
                             uint32_t module)
{
    if (!is_written[module])
        recorder_add_module(out, in->module_ids.items[module], &in->modules.items[module]);
    is_written[module] = true;
    return in->module_ids.items[module];
}

/* A runtime may name its code long after it was sampled. */
static void write_stacks(struct attempt *attempt, const struct recording *in)
{
    struct recorder *out = attempt->out;
    AUTO_FREE bool *is_written = allocate(in->modules.count, sizeof *is_written);
    vector_for (location, &in->locations) {
        uint32_t module = write_module(out, in, is_written, location->module);
        uint32_t id = recorder_add_location(out, module, location->address);
        if (location->label)
            recorder_add_label(out, id, location->label);
        if (in->modules.items[location->module].kind == MODULE_GENERATED)
            *map_slot(&attempt->used_generated_modules, module) = true;
    }
    for (size_t i = FIRST_NODE; i < in->nodes.count; i++)
        recorder_add_node(out, in->nodes.items[i].parent, in->nodes.items[i].location);
    CLEANUP(intern_table_deinit) struct intern_table known = {};
    vector_for (each, &in->symbols) {
        struct symbol_record symbol = *each;
        size_t count = known.values.count;
        uint64_t key[] = {symbol.module, symbol.start, symbol.size, symbol.latest_time};
        if (map_get(&attempt->used_generated_modules, in->module_ids.items[symbol.module]) ==
                NONE ||
            intern(&known, key, sizeof key) < count)
            continue;
        symbol.module = write_module(out, in, is_written, symbol.module);
        recorder_add_symbol(out, &symbol);
    }
}

static void write_rows(struct recorder *out, struct recording *in)
{
    AUTO_FREE uint32_t *texts = allocate_indexes(in->texts.values.count);
    for (uint32_t i = 0; i < in->texts.values.count; i++)
        texts[i] = (uint32_t)recorder_text(out, interned(&in->texts, i));
    series_renumber(in->series, ROLE_TEXT, series_look_up, texts);
    series_renumber(in->series, ROLE_THREAD, series_look_up, in->thread_ids.items);
    recorder_add_rows(out, in->series);
}

static void write_segment(struct attempt *attempt, struct recording *in)
{
    struct recorder *out = attempt->out;
    recorder_begin_segment(out, attempt->last_segment);
    if (in->earlier_progress.count)
        recorder_seal(out, in->earlier_progress.items, nullptr);
    write_threads(out, in);
    write_stacks(attempt, in);
    vector_for (sample, &in->samples) {
        recorder_add_sample(out, sample->time, in->thread_ids.items[sample->thread], sample->node);
        recorder_weigh_sample(out, sample->ticks);
    }
    vector_for (clock, &in->clocks) {
        clock->thread = in->thread_ids.items[clock->thread];
        recorder_add_clock(out, clock);
    }
    write_rows(out, in);
    attempt->events += in->samples.count + out->filled.cells / MOST_SERIES_FIELDS;
    attempt->threads += in->threads.count;
    vector_for (mark, &in->marks)
        recorder_add_mark(out, *mark);
    recorder_seal(out, &in->progress, in->has_end ? &in->end : nullptr);
}

static bool is_full(const struct recording *in)
{
    struct segment_size size = {in->locations.count, in->nodes.count, in->threads.count,
                                in->samples.count, 0};
    for (size_t id = 0; id < SERIES_COUNT; id++)
        size.cells += in->series[id].count;
    return segment_is_full(size);
}

/* Small segments are joined, except in a ring buffer, where they are to go one by one. */
static struct error *copy_some(struct attempt *attempt)
{
    const struct compaction *plan = attempt->plan;
    CLEANUP(recording_deinit) struct recording in;
    recording_init_empty(&in, attempt->file.size);
    in.facts.interval = plan->interval;
    in.facts.time_unit = plan->time_unit;
    in.facts.kept_time = plan->kept_time;
    do {
        attempt->last_segment = attempt->reader.segment;
        attempt->has_more = recording_read_segment(&in, &attempt->reader);
        /* Pages that were read would count as the collector's memory. */
        madvise((void *)attempt->file.data, attempt->file.size, MADV_DONTNEED);
    } while (attempt->has_more && !is_full(&in) &&
             (!plan->kept_time ||
              subtract_or_zero(in.progress.time, attempt->copied_until) < plan->kept_time / 4));
    if (attempt->reader.container.damaged_bytes)
        return error_new("cannot make %s smaller: it is damaged.", plan->path);
    uint64_t start_time = attempt->copied_until;
    attempt->copied_until = in.progress.time;
    if (plan->kept_time && in.progress.time + plan->kept_time <= plan->elapsed_time)
        return nullptr;
    if (plan->stride > 1)
        recording_thin(&in, plan->stride, start_time);
    in.progress.stride = plan->stride;
    recording_tidy(&in);
    write_segment(attempt, &in);
    return nullptr;
}

/* Thinning cannot be undone, so it stops where it is no longer the samples that take the room. */
static bool is_too_large(const struct attempt *attempt)
{
    const struct compaction *plan = attempt->plan;
    return attempt->out->size + recorder_backlog(attempt->out) > plan->budget &&
           plan->stride < LONGEST_STRIDE &&
           (plan->stride == 1 || attempt->events > attempt->threads + FEWEST_EVENTS);
}

static struct error *copy_all(struct attempt *attempt)
{
    const char *path = attempt->plan->path;
    TRY(container_reader_init(&attempt->reader.container, attempt->file, RECORDING_MAGIC, path));
    /* A result is recognized by its first chunk, so that is kept to the byte. */
    struct bytes first = container_first_chunk(attempt->file);
    if (!first.size)
        return error_new("cannot make %s smaller: its start is missing.", path);
    struct recorder *out = attempt->out;
    out->container.output.count = 0;
    buffer_append(&out->container.output, attempt->file.data,
                  (size_t)(first.data + first.size - attempt->file.data));
    out->time_unit = attempt->plan->time_unit;
    while (attempt->has_more) {
        TRY(copy_some(attempt));
        if (is_too_large(attempt))
            break;
        TRY(recorder_write(out));
    }
    return nullptr;
}

struct error *compact(struct compaction *plan, const char *draft_path, struct recorder *draft)
{
    CLEANUP(mapped_file_deinit) struct mapped_file file;
    TRY(mapped_file_init(&file, plan->path));
    for (;; plan->stride *= 2) {
        TRY(recorder_init(draft, draft_path));
        fchmod(draft->descriptor, file.status.st_mode & ACCESSPERMS);
        struct attempt attempt = {
            .plan = plan,
            .file = {file.bytes.data, MIN(file.bytes.size, plan->size)},
            .reader.segment = 1,
            .out = draft,
            .has_more = true,
        };
        struct error *error = copy_all(&attempt);
        map_deinit(&attempt.used_generated_modules);
        container_reader_deinit(&attempt.reader.container);
        if (error || !is_too_large(&attempt))
            return error;
        unlink(draft_path);
        recorder_deinit(draft);
    }
}
