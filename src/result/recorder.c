#include "result/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"

enum {
    TICKS_COLUMN = 3
};

bool segment_is_full(struct segment_size size)
{
    return size.locations > 150000 || size.nodes > 500000 || size.threads > 30000 ||
           size.samples > 500000 || size.cells > 1500000;
}

struct error *recorder_init(struct recorder *recorder, const char *path)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return error_from_errno("cannot create %s", path);
    *recorder = (struct recorder){
        .path = string_copy(path),
        .descriptor = descriptor,
        .segment = 1,
        .filled.nodes = FIRST_NODE,
    };
    container_writer_init(&recorder->container, RECORDING_MAGIC);
    return nullptr;
}

static void batch_deinit(struct record_batch *batch)
{
    for (size_t i = 0; i < COUNT_OF(batch->columns); i++)
        vector_deinit(&batch->columns[i]);
}

void recorder_deinit(struct recorder *recorder)
{
    if (!recorder->path)
        return;
    close(recorder->descriptor);
    free(recorder->path);
    container_writer_deinit(&recorder->container);
    vector_deinit(&recorder->payload);
    vector_deinit(&recorder->last_addresses);
    map_deinit(&recorder->last_address_by_module);
    intern_table_deinit(&recorder->texts);
    struct record_batch *batches[] = {&recorder->locations, &recorder->nodes,  &recorder->samples,
                                      &recorder->labels,    &recorder->clocks, &recorder->symbols};
    for (size_t i = 0; i < COUNT_OF(batches); i++)
        batch_deinit(batches[i]);
    for (size_t i = 0; i < SERIES_COUNT; i++)
        batch_deinit(&recorder->rows[i]);
    *recorder = (struct recorder){};
}

void recorder_add_facts(struct recorder *recorder, const struct run_facts *facts)
{
    struct buffer *out = &recorder->payload;
    for (size_t i = 0; i < fact_field_count; i++) {
        const void *field = (const char *)facts + fact_fields[i].offset;
        buffer_string(out, fact_fields[i].key);
        if (fact_fields[i].is_number)
            buffer_format(out, "%llu", (unsigned long long)*(const uint64_t *)field);
        else if (*(const char *const *)field)
            buffer_text(out, *(const char *const *)field);
        buffer_string(out, "");
    }
    container_add(&recorder->container, RECORD_FACTS, out);
    recorder->time_unit = facts->time_unit;
}

void recorder_add_module(struct recorder *recorder, uint32_t id, const struct module_record *module)
{
    struct buffer *out = &recorder->payload;
    buffer_varint(out, id);
    buffer_varint(out, module->kind);
    buffer_varint(out, module->unread);
    buffer_string(out, module->path);
    buffer_string(out, module->identity);
    buffer_string(out, module->trouble);
    container_add(&recorder->container, RECORD_MODULE, out);
}

void recorder_add_process(struct recorder *recorder, uint32_t id,
                          const struct process_record *process)
{
    struct buffer *out = &recorder->payload;
    buffer_varint(out, id);
    buffer_varint(out, process->pid);
    buffer_string(out, process->name);
    if (process->rank_count)
        buffer_varints(out, (uint64_t[]){process->rank, process->rank_count}, 2);
    container_add(&recorder->container, RECORD_PROCESS, out);
}

void recorder_add_thread(struct recorder *recorder, uint32_t id, const struct thread_record *thread)
{
    struct buffer *out = &recorder->payload;
    buffer_varint(out, id);
    buffer_varint(out, thread->process);
    buffer_varint(out, thread->tid);
    buffer_varint(out, id - thread->task);
    buffer_varint(out, thread->start_time / recorder->time_unit);
    buffer_string(out, thread->name);
    uint64_t life = subtract_or_zero(thread->end_time, thread->start_time);
    uint64_t more[] = {thread->end_time ? life / MICROSECOND + 1 : 0, thread->creator_tid,
                       thread->merged_count};
    buffer_varints(out, more, COUNT_OF(more));
    buffer_string(out, thread->marked_task ?: "");
    container_add(&recorder->container, RECORD_THREAD, out);
    recorder->filled.threads++;
}

uint32_t recorder_add_location(struct recorder *recorder, uint32_t module, uint64_t address)
{
    uint32_t *place = map_slot(&recorder->last_address_by_module, module);
    if (*place == NONE)
        *place = vector_push(&recorder->last_addresses, 0);
    uint64_t *last = &recorder->last_addresses.items[*place];
    buffer_varint(&recorder->locations.columns[0], module);
    buffer_signed_varint(&recorder->locations.columns[1], (int64_t)(address - *last));
    *last = address;
    recorder->locations.count++;
    return (uint32_t)recorder->filled.locations++;
}

uint32_t recorder_add_node(struct recorder *recorder, uint32_t parent, uint32_t location)
{
    uint32_t node = (uint32_t)recorder->filled.nodes++;
    /* Most nodes hang from the node before them, and many bring the next unused location. */
    bool follows = parent == node - 1, is_new = location == recorder->next_location;
    uint8_t shape = (uint8_t)(follows | is_new << 1);
    buffer_append(&recorder->nodes.columns[0], &shape, 1);
    if (!follows)
        buffer_varint(&recorder->nodes.columns[1], parent);
    if (!is_new)
        buffer_varint(&recorder->nodes.columns[2], location);
    recorder->next_location = MAX(recorder->next_location, location + 1);
    recorder->nodes.count++;
    return node;
}

static void add_time(struct record_batch *batch, size_t column, uint64_t time)
{
    buffer_signed_varint(&batch->columns[column], (int64_t)(time - batch->last_time));
    batch->last_time = time;
}

void recorder_add_sample(struct recorder *recorder, uint64_t time, uint32_t thread, uint32_t node)
{
    struct buffer *columns = recorder->samples.columns;
    buffer_varint(&columns[0], thread);
    add_time(&recorder->samples, 1, time / recorder->time_unit);
    if (node > recorder->highest_node) {
        buffer_varint(&columns[2], (uint64_t)(node - recorder->highest_node) << 1 | 1);
        recorder->highest_node = node;
    } else {
        buffer_varint(&columns[2], (uint64_t)node << 1);
    }
    recorder->samples.count++;
    recorder->filled.samples++;
}

void recorder_weigh_sample(struct recorder *recorder, uint32_t ticks)
{
    if (ticks == 1)
        return;
    uint64_t fields[] = {recorder->samples.count - 1 - recorder->next_unweighed, ticks};
    buffer_varints(&recorder->samples.columns[TICKS_COLUMN], fields, COUNT_OF(fields));
    recorder->next_unweighed = recorder->samples.count;
}

void recorder_add_label(struct recorder *recorder, uint32_t location, const char *name)
{
    buffer_signed_varint(&recorder->labels.columns[0], (int64_t)location - recorder->last_labelled);
    buffer_string(&recorder->labels.columns[1], name);
    recorder->last_labelled = location;
    recorder->labels.count++;
}

void recorder_add_symbol(struct recorder *recorder, const struct symbol_record *symbol)
{
    uint64_t earliest = symbol->earliest_time / recorder->time_unit;
    uint64_t fields[] = {symbol->module, symbol->start, symbol->size, earliest,
                         symbol->latest_time / recorder->time_unit - earliest};
    buffer_varints(&recorder->symbols.columns[0], fields, COUNT_OF(fields));
    buffer_string(&recorder->symbols.columns[1], symbol->name);
    recorder->symbols.count++;
}

void recorder_add_clock(struct recorder *recorder, const struct clock_record *clock)
{
    struct buffer *columns = recorder->clocks.columns;
    buffer_signed_varint(&columns[0], (int64_t)clock->thread - recorder->last_clock_thread);
    add_time(&recorder->clocks, 1, clock->time / recorder->time_unit);
    buffer_varint(&columns[2], clock->cpu_time / 1000);
    buffer_varint(&columns[2], clock->ticks);
    recorder->last_clock_thread = clock->thread;
    recorder->clocks.count++;
}

uint64_t recorder_text(struct recorder *recorder, const char *text)
{
    return *text ? intern_string(&recorder->texts, text) + 1 : 0;
}

void recorder_add_row(struct recorder *recorder, enum series_id series, const void *row)
{
    const struct series_type *type = &series_types[series];
    struct record_batch *batch = &recorder->rows[series];
    const uint64_t *cells = row;
    add_time(batch, 0, cells[0] / MICROSECOND);
    for (size_t i = 1; i < type->field_count; i++) {
        enum field_role role = role_of(type, i);
        if (role == ROLE_TEXT)
            buffer_string(&batch->columns[i],
                          cells[i] ? interned(&recorder->texts, (uint32_t)cells[i] - 1) : "");
        else if (role == ROLE_THREAD || role == ROLE_NODE)
            buffer_varint(&batch->columns[i], (uint32_t)(cells[i] + 1));
        else
            buffer_varint(&batch->columns[i], cells[i]);
    }
    batch->count++;
    recorder->filled.cells += type->field_count;
}

void recorder_add_rows(struct recorder *recorder, const u64_vector series[SERIES_COUNT])
{
    for (size_t id = 0; id < SERIES_COUNT; id++)
        for (size_t at = 0; at < series[id].count; at += series_types[id].field_count)
            recorder_add_row(recorder, id, &series[id].items[at]);
}

static void name_segment(struct recorder *recorder)
{
    buffer_varint(&recorder->payload, recorder->segment);
    container_add(&recorder->container, RECORD_SEGMENT, &recorder->payload);
}

static void close_batch(struct recorder *recorder, enum record_type type,
                        struct record_batch *batch, size_t column_count, const uint32_t *bases,
                        size_t base_count)
{
    if (!batch->count)
        return;
    /* Said each time, lest a damaged chunk make one segment's numbers pass for another's. */
    if (recorder->segment > 1)
        name_segment(recorder);
    buffer_varint(&recorder->payload, batch->count);
    for (size_t i = 0; i < base_count; i++)
        buffer_varint(&recorder->payload, bases[i]);
    container_add_columns(&recorder->container, type, &recorder->payload, batch->columns,
                          column_count);
    batch->count = 0;
    batch->last_time = 0;
}

/* Each batch starts its deltas afresh, so that it can be read after a damaged chunk. */
static void close_batches(struct recorder *recorder)
{
    uint32_t first_location = (uint32_t)recorder->filled.locations - recorder->locations.count;
    uint32_t node_bases[] = {(uint32_t)recorder->filled.nodes - recorder->nodes.count,
                             recorder->first_next_location};
    close_batch(recorder, RECORD_LOCATIONS, &recorder->locations, 2, &first_location, 1);
    close_batch(recorder, RECORD_NODES, &recorder->nodes, 3, node_bases, 2);
    close_batch(recorder, RECORD_SAMPLES, &recorder->samples, 4, &recorder->first_highest_node, 1);
    close_batch(recorder, RECORD_LABELS, &recorder->labels, 2, nullptr, 0);
    close_batch(recorder, RECORD_CLOCKS, &recorder->clocks, 3, nullptr, 0);
    close_batch(recorder, RECORD_SYMBOLS, &recorder->symbols, 2, nullptr, 0);
    for (size_t i = 0; i < SERIES_COUNT; i++)
        close_batch(recorder, RECORD_ROWS, &recorder->rows[i], series_types[i].field_count,
                    &series_types[i].number, 1);

    recorder->last_addresses.count = 0;
    map_deinit(&recorder->last_address_by_module);
    intern_table_deinit(&recorder->texts);
    recorder->texts = (struct intern_table){};
    recorder->first_next_location = recorder->next_location;
    recorder->first_highest_node = recorder->highest_node;
    recorder->last_labelled = recorder->last_clock_thread = recorder->next_unweighed = 0;
}

static void add_numbers(struct recorder *recorder, enum record_type type, const void *numbers,
                        size_t size)
{
    buffer_varints(&recorder->payload, numbers, size / sizeof(uint64_t));
    container_add(&recorder->container, type, &recorder->payload);
}

void recorder_add_mark(struct recorder *recorder, uint64_t time)
{
    add_numbers(recorder, RECORD_MARK, &time, sizeof time);
}

void recorder_seal(struct recorder *recorder, const struct progress_record *progress,
                   const struct end_record *end)
{
    close_batches(recorder);
    add_numbers(recorder, RECORD_PROGRESS, progress, sizeof *progress);
    if (end)
        add_numbers(recorder, RECORD_END, end, sizeof *end);
    container_end_chunk(&recorder->container);
}

void recorder_begin_segment(struct recorder *recorder, uint64_t number)
{
    recorder->segment = number;
    recorder->filled = (struct segment_size){.nodes = FIRST_NODE};
    recorder->next_location = recorder->first_next_location = 0;
    recorder->highest_node = recorder->first_highest_node = 0;
    name_segment(recorder);
}

struct error *recorder_write(struct recorder *recorder)
{
    struct buffer *backlog = &recorder->container.output;
    while (backlog->count) {
        ssize_t written = write(recorder->descriptor, backlog->items, backlog->count);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return error_from_errno("cannot write %s", recorder->path);
        recorder->size += (size_t)written;
        backlog->count -= (size_t)written;
        memmove(backlog->items, backlog->items + written, backlog->count);
    }
    return nullptr;
}

struct error *recorder_flush(struct recorder *recorder, const struct progress_record *progress,
                             const struct end_record *end)
{
    recorder_seal(recorder, progress, end);
    return recorder_write(recorder);
}
