#include "result/recording.h"

#include "base/text.h"
#include "result/container.h"

/* Bounds what is allocated on the word of a damaged file. Real chunks stay far below it. */
#define MOST_DEFINITIONS_PER_BYTE 64
#define UNKNOWN_NAME "[unknown]"

struct reading {
    struct recording *recording;
    struct container_reader container;
    u64_vector last_address; /* by module */
    bool is_outline;
};

/* Whether `id` is defined, next, or could have been defined in the chunks passed over. */
static bool is_plausible(const struct reading *reading, uint64_t id, size_t count)
{
    return id < NONE && (id < count ||
                         id < reading->container.damaged_bytes * MOST_DEFINITIONS_PER_BYTE + count);
}

static uint32_t checked_id(const struct reading *reading, struct cursor *in, uint64_t id,
                           size_t count)
{
    if (is_plausible(reading, id, count) &&
        id < reading->recording->size * MOST_DEFINITIONS_PER_BYTE)
        return (uint32_t)id;
    cursor_fail(in);
    return 0;
}

/* These five make an id valid, with placeholders for any definitions that were lost. */

static struct module_record *module_at(struct reading *reading, uint32_t id)
{
    while (reading->recording->modules.count <= id) {
        vector_push(&reading->recording->modules, {MODULE_UNKNOWN, false, UNKNOWN_NAME, "", ""});
        vector_push(&reading->last_address, 0);
    }
    return &reading->recording->modules.items[id];
}

static struct process_record *process_at(struct recording *recording, uint32_t id)
{
    while (recording->processes.count <= id)
        vector_push(&recording->processes, {0, UNKNOWN_NAME});
    return &recording->processes.items[id];
}

static struct thread_record *thread_at(struct recording *recording, uint32_t id)
{
    while (recording->threads.count <= id) {
        process_at(recording, 0);
        vector_push(&recording->threads,
                    {.task = (uint32_t)recording->threads.count, .name = UNKNOWN_NAME});
    }
    return &recording->threads.items[id];
}

static struct recorded_location *location_at(struct recording *recording, uint32_t id)
{
    while (recording->locations.count <= id)
        vector_push(&recording->locations, {.module = NONE});
    return &recording->locations.items[id];
}

static struct recorded_node *node_at(struct recording *recording, uint32_t id)
{
    while (recording->nodes.count <= id)
        vector_push(&recording->nodes, {STACK_DAMAGED, NONE});
    return &recording->nodes.items[id];
}

static const char *read_string(struct recording *recording, struct cursor *in)
{
    return arena_string(&recording->strings, cursor_string(in));
}

static void read_facts(struct recording *recording, struct cursor *in)
{
    while (cursor_remaining(in)) {
        const char *key = cursor_string(in), *value = read_string(recording, in);
        for (size_t i = 0; i < fact_field_count; i++) {
            void *field = (char *)&recording->facts + fact_fields[i].offset;
            if (equal(key, fact_fields[i].key) && fact_fields[i].is_number)
                *(uint64_t *)field = strtoull(value, NULL, 10);
            else if (equal(key, fact_fields[i].key))
                *(const char **)field = value;
        }
    }
}

static void read_module(struct reading *reading, struct cursor *in)
{
    struct recording *recording = reading->recording;
    uint32_t id = checked_id(reading, in, cursor_varint(in), recording->modules.count + 1);
    uint64_t kind = cursor_varint(in);
    struct module_record module = {.kind = kind < MODULE_KIND_COUNT ? kind : MODULE_UNKNOWN};
    module.unread = cursor_varint(in);
    module.path = read_string(recording, in);
    module.identity = read_string(recording, in);
    module.trouble = read_string(recording, in);
    /* An identity becomes part of file names. */
    if (module.identity[strspn(module.identity, "abcdefghijklmnopqrstuvwxyz0123456789-")])
        cursor_fail(in);
    if (!in->overrun)
        *module_at(reading, id) = module;
}

static void read_process(struct reading *reading, struct cursor *in)
{
    struct recording *recording = reading->recording;
    uint32_t id = checked_id(reading, in, cursor_varint(in), recording->processes.count + 1);
    struct process_record process = {.pid = (uint32_t)cursor_varint(in)};
    process.name = read_string(recording, in);
    if (!in->overrun)
        *process_at(recording, id) = process;
}

static void read_thread(struct reading *reading, struct cursor *in)
{
    struct recording *recording = reading->recording;
    uint32_t id = checked_id(reading, in, cursor_varint(in), recording->threads.count + 1);
    struct thread_record thread;
    thread.process = checked_id(reading, in, cursor_varint(in), recording->processes.count);
    thread.tid = (uint32_t)cursor_varint(in);
    thread.task = id - cursor_index(in, (size_t)id + 1);
    thread.start_time = cursor_varint(in) * recording->facts.time_unit;
    thread.name = read_string(recording, in);
    if (in->overrun)
        return;
    process_at(recording, thread.process);
    *thread_at(recording, id) = thread;
}

struct batch {
    uint64_t count;
    uint32_t bases[2];
    struct cursor columns[3];
};

static struct batch read_batch(struct cursor *in, size_t base_count, size_t column_count)
{
    struct batch batch = {.count = cursor_varint(in)};
    for (size_t i = 0; i < base_count; i++)
        batch.bases[i] = cursor_index(in, NONE);
    for (size_t i = 0; i < column_count; i++)
        batch.columns[i] = cursor_over(cursor_block(in));
    return batch;
}

/* Passes a column's failure on to the record. */
static bool batch_is_good(const struct batch *batch, struct cursor *in)
{
    if (batch->columns[0].overrun || batch->columns[1].overrun || batch->columns[2].overrun)
        cursor_fail(in);
    return !in->overrun;
}

static void read_locations(struct reading *reading, struct cursor *in)
{
    struct recording *recording = reading->recording;
    struct batch batch = read_batch(in, 1, 2);
    uint32_t id = checked_id(reading, in, batch.bases[0], recording->locations.count + 1);
    vector_for (address, &reading->last_address)
        *address = 0;
    for (uint64_t i = 0; i < batch.count; i++) {
        uint32_t module =
            checked_id(reading, in, cursor_varint(&batch.columns[0]), recording->modules.count);
        uint64_t step = (uint64_t)cursor_signed_varint(&batch.columns[1]);
        if (!batch_is_good(&batch, in))
            return;
        module_at(reading, module);
        reading->last_address.items[module] += step;
        *location_at(recording, id++) =
            (struct recorded_location){module, reading->last_address.items[module], NULL};
    }
}

static void read_nodes(struct reading *reading, struct cursor *in)
{
    struct recording *recording = reading->recording;
    struct batch batch = read_batch(in, 2, 3);
    uint32_t id = checked_id(reading, in, batch.bases[0], recording->nodes.count + 1);
    uint32_t next_location = batch.bases[1];
    if (id < FIRST_NODE)
        cursor_fail(in);
    for (uint64_t i = 0; i < batch.count; i++, id++) {
        uint8_t shape = cursor_u8(&batch.columns[0]);
        uint32_t parent = shape & 1 ? id - 1 : cursor_index(&batch.columns[1], id);
        uint64_t given = shape & 2 ? next_location : cursor_varint(&batch.columns[2]);
        uint32_t location = checked_id(reading, in, given, recording->locations.count);
        if (!batch_is_good(&batch, in))
            return;
        next_location = MAX(next_location, location + 1);
        location_at(recording, location);
        *node_at(recording, id) = (struct recorded_node){parent, location};
    }
}

static void read_samples(struct reading *reading, struct cursor *in)
{
    struct recording *recording = reading->recording;
    struct batch batch = read_batch(in, 1, 3);
    uint64_t highest_node = batch.bases[0], time = 0;
    for (uint64_t i = 0; i < batch.count; i++) {
        uint64_t thread = cursor_varint(&batch.columns[0]);
        time += (uint64_t)cursor_signed_varint(&batch.columns[1]);
        uint64_t code = cursor_varint(&batch.columns[2]);
        uint64_t node = code & 1 ? (highest_node += code >> 1) : code >> 1;
        if (thread >= recording->threads.count)
            thread_at(recording, checked_id(reading, in, thread, recording->threads.count));
        if (node >= recording->nodes.count)
            node_at(recording, checked_id(reading, in, node, recording->nodes.count));
        if (!batch_is_good(&batch, in))
            return;
        vector_push(&recording->samples,
                    {time * recording->facts.time_unit, (uint32_t)thread, (uint32_t)node});
    }
}

static void read_labels(struct reading *reading, struct cursor *in)
{
    struct recording *recording = reading->recording;
    struct batch batch = read_batch(in, 0, 2);
    uint64_t location = 0;
    for (uint64_t i = 0; i < batch.count; i++) {
        location += (uint64_t)cursor_signed_varint(&batch.columns[0]);
        uint32_t id = checked_id(reading, in, location, recording->locations.count);
        const char *label = read_string(recording, &batch.columns[1]);
        if (!batch_is_good(&batch, in))
            return;
        location_at(recording, id)->label = label;
    }
}

static void read_clocks(struct reading *reading, struct cursor *in)
{
    struct recording *recording = reading->recording;
    struct batch batch = read_batch(in, 0, 3);
    uint64_t thread = 0, time = 0;
    for (uint64_t i = 0; i < batch.count; i++) {
        thread += (uint64_t)cursor_signed_varint(&batch.columns[0]);
        time += (uint64_t)cursor_signed_varint(&batch.columns[1]);
        struct clock_record clock = {
            .thread = checked_id(reading, in, thread, recording->threads.count),
            .time = time * recording->facts.time_unit,
        };
        clock.cpu_time = cursor_varint(&batch.columns[2]) * 1000;
        clock.ticks = cursor_varint(&batch.columns[2]);
        if (!batch_is_good(&batch, in))
            return;
        thread_at(recording, clock.thread);
        vector_push(&recording->clocks, clock);
    }
}

static void read_symbols(struct reading *reading, struct cursor *in)
{
    struct recording *recording = reading->recording;
    struct batch batch = read_batch(in, 0, 2);
    struct cursor *numbers = &batch.columns[0];
    for (uint64_t i = 0; i < batch.count; i++) {
        struct symbol_record symbol = {.module = cursor_index(numbers, NONE)};
        symbol.start = cursor_varint(numbers);
        symbol.size = cursor_varint(numbers);
        symbol.earliest_time = cursor_varint(numbers) * recording->facts.time_unit;
        symbol.latest_time =
            symbol.earliest_time + cursor_varint(numbers) * recording->facts.time_unit;
        symbol.name = read_string(recording, &batch.columns[1]);
        if (!batch_is_good(&batch, in))
            return;
        vector_push(&recording->symbols, symbol);
    }
}

/* Numbers that an older writer did not know stay zero. */
static void read_numbers(struct cursor *in, void *numbers, size_t size)
{
    for (size_t i = 0; i < size / sizeof(uint64_t) && cursor_remaining(in); i++)
        ((uint64_t *)numbers)[i] = cursor_varint(in);
}

static void read_record(struct reading *reading, unsigned type, struct cursor *in)
{
    struct recording *recording = reading->recording;
    static void (*const readers[])(struct reading *, struct cursor *) = {
        [RECORD_MODULE] = read_module,   [RECORD_PROCESS] = read_process,
        [RECORD_THREAD] = read_thread,   [RECORD_LOCATIONS] = read_locations,
        [RECORD_NODES] = read_nodes,     [RECORD_SAMPLES] = read_samples,
        [RECORD_LABELS] = read_labels,   [RECORD_CLOCKS] = read_clocks,
        [RECORD_SYMBOLS] = read_symbols,
    };
    if (type == RECORD_FACTS) {
        read_facts(recording, in);
    } else if (type == RECORD_PROGRESS) {
        read_numbers(in, &recording->progress, sizeof recording->progress);
    } else if (type == RECORD_MARK) {
        vector_push(&recording->marks, cursor_varint(in));
    } else if (type == RECORD_END) {
        read_numbers(in, &recording->end, sizeof recording->end);
        recording->has_end = true;
    } else if (reading->is_outline) {
        recording->sample_count += type == RECORD_SAMPLES ? cursor_varint(in) : 0;
    } else if (type < COUNT_OF(readers) && readers[type]) {
        readers[type](reading, in);
    }
}

/* Gives the locations and nodes whose definitions were lost a module and a location. */
static void fill_placeholders(struct reading *reading)
{
    struct recording *recording = reading->recording;
    if (!recording->damaged_bytes || reading->is_outline)
        return;
    uint32_t module = (uint32_t)recording->modules.count;
    uint32_t location = (uint32_t)recording->locations.count;
    module_at(reading, module);
    location_at(recording, location);
    vector_for (each, &recording->locations)
        each->module = each->module == NONE ? module : each->module;
    for (size_t i = FIRST_NODE; i < recording->nodes.count; i++)
        if (recording->nodes.items[i].location == NONE)
            recording->nodes.items[i].location = location;
}

static struct error *read_recording(struct recording *recording, struct bytes file,
                                    const char *path, bool is_outline)
{
    *recording = (struct recording){.size = file.size};
    for (size_t i = 0; i < fact_field_count; i++)
        if (!fact_fields[i].is_number)
            *(const char **)((char *)&recording->facts + fact_fields[i].offset) = "";
    struct reading reading = {.recording = recording, .is_outline = is_outline};
    struct error *error = container_reader_init(&reading.container, file, RECORDING_MAGIC, path);
    recording->is_newer_format = error && container_has_magic(file, RECORDING_MAGIC);
    TRY(error);
    for (size_t i = 0; i < FIRST_NODE && !is_outline; i++)
        vector_push(&recording->nodes, {NONE, NONE});

    unsigned type;
    struct cursor payload;
    while (container_next(&reading.container, &type, &payload)) {
        size_t size = cursor_remaining(&payload);
        read_record(&reading, type, &payload);
        if (payload.overrun)
            reading.container.damaged_bytes += size + 1;
    }
    recording->damaged_bytes = reading.container.damaged_bytes;
    fill_placeholders(&reading);
    container_reader_deinit(&reading.container);
    vector_deinit(&reading.last_address);

    if (recording->facts.interval)
        return NULL;
    recording_deinit(recording);
    return error_new("%s is damaged: its first chunk, which describes the run, is unreadable.\n"
                     "If it is a copy, copy the result again; otherwise collect again.",
                     path);
}

struct error *recording_init(struct recording *recording, struct bytes file, const char *path)
{
    return read_recording(recording, file, path, false);
}

struct error *recording_init_outline(struct recording *recording, struct bytes file,
                                     const char *path)
{
    return read_recording(recording, file, path, true);
}

void recording_deinit(struct recording *recording)
{
    vector_deinit(&recording->modules);
    vector_deinit(&recording->processes);
    vector_deinit(&recording->threads);
    vector_deinit(&recording->locations);
    vector_deinit(&recording->nodes);
    vector_deinit(&recording->samples);
    vector_deinit(&recording->clocks);
    vector_deinit(&recording->symbols);
    vector_deinit(&recording->marks);
    arena_deinit(&recording->strings);
}
