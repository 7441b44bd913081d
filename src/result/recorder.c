#include "result/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct error *recorder_init(struct recorder *recorder, const char *path)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return error_from_errno("cannot create %s", path);
    *recorder = (struct recorder){
        .path = string_copy(path),
        .descriptor = descriptor,
        .node_count = FIRST_NODE,
    };
    container_writer_init(&recorder->container, RECORDING_MAGIC);
    return NULL;
}

void recorder_deinit(struct recorder *recorder)
{
    if (!recorder->path)
        return;
    close(recorder->descriptor);
    free(recorder->path);
    container_writer_deinit(&recorder->container);
    vector_deinit(&recorder->payload);
    vector_deinit(&recorder->last_address);
    struct record_batch *batches[] = {&recorder->locations, &recorder->nodes,  &recorder->samples,
                                      &recorder->labels,    &recorder->clocks, &recorder->symbols};
    for (size_t i = 0; i < COUNT_OF(batches); i++)
        for (size_t j = 0; j < COUNT_OF(batches[i]->columns); j++)
            vector_deinit(&batches[i]->columns[j]);
    *recorder = (struct recorder){0};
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
    vector_push(&recorder->last_address, 0);
}

void recorder_add_process(struct recorder *recorder, uint32_t id,
                          const struct process_record *process)
{
    struct buffer *out = &recorder->payload;
    buffer_varint(out, id);
    buffer_varint(out, process->pid);
    buffer_string(out, process->name);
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
    container_add(&recorder->container, RECORD_THREAD, out);
}

uint32_t recorder_add_location(struct recorder *recorder, uint32_t module, uint64_t address)
{
    uint64_t *last = &recorder->last_address.items[module];
    buffer_varint(&recorder->locations.columns[0], module);
    buffer_signed_varint(&recorder->locations.columns[1], (int64_t)(address - *last));
    *last = address;
    recorder->locations.count++;
    return recorder->location_count++;
}

uint32_t recorder_add_node(struct recorder *recorder, uint32_t parent, uint32_t location)
{
    uint32_t node = recorder->node_count++;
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

void recorder_add_sample(struct recorder *recorder, uint64_t time, uint32_t thread, uint32_t node)
{
    struct buffer *columns = recorder->samples.columns;
    time /= recorder->time_unit;
    buffer_varint(&columns[0], thread);
    buffer_signed_varint(&columns[1], (int64_t)(time - recorder->last_sample_time));
    recorder->last_sample_time = time;
    if (node > recorder->highest_node) {
        buffer_varint(&columns[2], (uint64_t)(node - recorder->highest_node) << 1 | 1);
        recorder->highest_node = node;
    } else {
        buffer_varint(&columns[2], (uint64_t)node << 1);
    }
    recorder->samples.count++;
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
    uint64_t time = clock->time / recorder->time_unit;
    buffer_signed_varint(&columns[0], (int64_t)clock->thread - recorder->last_clock_thread);
    buffer_signed_varint(&columns[1], (int64_t)(time - recorder->last_clock_time));
    buffer_varint(&columns[2], clock->cpu_time / 1000);
    buffer_varint(&columns[2], clock->ticks);
    recorder->last_clock_thread = clock->thread;
    recorder->last_clock_time = time;
    recorder->clocks.count++;
}

static void close_batch(struct recorder *recorder, enum record_type type,
                        struct record_batch *batch, size_t column_count, const uint32_t *bases,
                        size_t base_count)
{
    if (!batch->count)
        return;
    buffer_varint(&recorder->payload, batch->count);
    for (size_t i = 0; i < base_count; i++)
        buffer_varint(&recorder->payload, bases[i]);
    container_add_columns(&recorder->container, type, &recorder->payload, batch->columns,
                          column_count);
    batch->count = 0;
}

/* Each batch starts its deltas afresh, so that it can be read after a damaged chunk. */
static void close_batches(struct recorder *recorder)
{
    uint32_t first_location = recorder->location_count - recorder->locations.count;
    uint32_t node_bases[] = {recorder->node_count - recorder->nodes.count,
                             recorder->first_next_location};
    close_batch(recorder, RECORD_LOCATIONS, &recorder->locations, 2, &first_location, 1);
    close_batch(recorder, RECORD_NODES, &recorder->nodes, 3, node_bases, 2);
    close_batch(recorder, RECORD_SAMPLES, &recorder->samples, 3, &recorder->first_highest_node, 1);
    close_batch(recorder, RECORD_LABELS, &recorder->labels, 2, NULL, 0);
    close_batch(recorder, RECORD_CLOCKS, &recorder->clocks, 3, NULL, 0);
    close_batch(recorder, RECORD_SYMBOLS, &recorder->symbols, 2, NULL, 0);

    vector_for (address, &recorder->last_address)
        *address = 0;
    recorder->first_next_location = recorder->next_location;
    recorder->first_highest_node = recorder->highest_node;
    recorder->last_labelled = recorder->last_clock_thread = 0;
    recorder->last_sample_time = recorder->last_clock_time = 0;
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

struct error *recorder_flush(struct recorder *recorder, const struct progress_record *progress,
                             const struct end_record *end)
{
    close_batches(recorder);
    add_numbers(recorder, RECORD_PROGRESS, progress, sizeof *progress);
    if (end)
        add_numbers(recorder, RECORD_END, end, sizeof *end);
    container_end_chunk(&recorder->container);

    struct buffer *backlog = &recorder->container.output;
    while (backlog->count) {
        ssize_t written = write(recorder->descriptor, backlog->items, backlog->count);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return error_from_errno("cannot write %s", recorder->path);
        backlog->count -= (size_t)written;
        memmove(backlog->items, backlog->items + written, backlog->count);
    }
    return NULL;
}
