#include "result/recording.h"

#include "base/clock.h"
#include "base/text.h"
#include "result/cut.h"
#include "result/launcher.h"
#include "result/tidy.h"

/* Bounds what is allocated on the word of a damaged file. Real chunks stay far below it. */
#define MOST_DEFINITIONS_PER_BYTE 64
#define UNKNOWN_NAME "[unknown]"

struct reading {
    struct recording *recording;
    struct recording_reader *reader;
    uint32_t location_base, node_base; /* how many the earlier segments defined */
};

/* Whether `id` is defined, next, or could have been defined in the chunks passed over. */
static uint32_t checked_id(const struct reading *reading, struct cursor *in, uint64_t id,
                           size_t count)
{
    uint64_t lost = reading->reader->container.damaged_bytes * MOST_DEFINITIONS_PER_BYTE;
    if (id < NONE && id < count + lost && id < reading->recording->size * MOST_DEFINITIONS_PER_BYTE)
        return (uint32_t)id;
    cursor_fail(in);
    return 0;
}

static uint32_t index_of(struct recorded_ids *ids, uint32_t id)
{
    uint32_t *index = map_slot(&ids->index_by_id, id);
    if (*index == NONE)
        *index = vector_push(ids, id);
    return *index;
}

/* These make an id valid, with placeholders for any definitions that were lost. */

static uint32_t module_index(struct recording *recording, uint32_t id)
{
    uint32_t index = index_of(&recording->module_ids, id);
    if (index == recording->modules.count)
        vector_push(&recording->modules, {MODULE_UNKNOWN, false, UNKNOWN_NAME, "", ""});
    return index;
}

static uint32_t process_index(struct recording *recording, uint32_t id)
{
    uint32_t index = index_of(&recording->process_ids, id);
    if (index == recording->processes.count)
        vector_push(&recording->processes, {.name = UNKNOWN_NAME});
    return index;
}

static uint32_t define_thread(struct recording *recording, uint32_t id, uint32_t task_id,
                              struct thread_record thread)
{
    uint32_t index = index_of(&recording->thread_ids, id);
    if (index == recording->threads.count) {
        vector_extend(&recording->threads, 1);
        vector_extend(&recording->task_ids, 1);
    }
    uint32_t *first = map_slot(&recording->first_thread_by_task_id, task_id);
    thread.task = *first = MIN(*first, index);
    recording->threads.items[index] = thread;
    recording->task_ids.items[index] = task_id;
    return index;
}

static uint32_t add_lost_thread(struct recording *recording, uint32_t id)
{
    struct thread_record thread = {
        .process = process_index(recording, NONE), .name = UNKNOWN_NAME, .marked_task = ""};
    return define_thread(recording, id, id, thread);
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

/* These give the index of what a record refers to. Only damage can explain a missing definition. */

static inline uint32_t referred(struct reading *reading, struct cursor *in, uint64_t id,
                                const struct recorded_ids *ids,
                                uint32_t (*add_lost)(struct recording *, uint32_t))
{
    uint32_t index = map_get(&ids->index_by_id, id);
    if (index != NONE)
        return index;
    checked_id(reading, in, ids->count, ids->count);
    return in->overrun ? 0 : add_lost(reading->recording, (uint32_t)id);
}

static uint32_t referred_module(struct reading *reading, struct cursor *in, uint64_t id)
{
    return referred(reading, in, id, &reading->recording->module_ids, module_index);
}

static uint32_t referred_thread(struct reading *reading, struct cursor *in, uint64_t id)
{
    return referred(reading, in, id, &reading->recording->thread_ids, add_lost_thread);
}

static uint32_t referred_location(struct reading *reading, struct cursor *in, uint64_t id)
{
    struct recording *recording = reading->recording;
    uint32_t index =
        checked_id(reading, in, MIN(id, NONE) + reading->location_base, recording->locations.count);
    if (!in->overrun)
        location_at(recording, index);
    return index;
}

static inline uint32_t referred_node(struct reading *reading, struct cursor *in, uint64_t id)
{
    struct recording *recording = reading->recording;
    uint64_t index = id < FIRST_NODE ? id : MIN(id, NONE) + reading->node_base;
    if (index >= recording->nodes.count)
        node_at(recording, checked_id(reading, in, index, recording->nodes.count));
    return (uint32_t)index;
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
                *(uint64_t *)field = strtoull(value, nullptr, 10);
            else if (equal(key, fact_fields[i].key))
                *(const char **)field = value;
        }
    }
}

static void read_module(struct reading *reading, struct cursor *in)
{
    struct recording *recording = reading->recording;
    uint32_t id = cursor_index(in, NONE);
    uint64_t kind = cursor_varint(in);
    struct module_record module = {.kind = kind < MODULE_KIND_COUNT ? kind : MODULE_UNKNOWN};
    module.unread = cursor_varint(in);
    module.path = read_string(recording, in);
    module.identity = read_string(recording, in);
    module.trouble = read_string(recording, in);
    /* An identity becomes part of file names. */
    if (module.identity[strspn(module.identity, "abcdefghijklmnopqrstuvwxyz0123456789-")])
        cursor_fail(in);
    if (in->overrun)
        return;
    uint32_t index = module_index(recording, id);
    recording->modules.items[index] = module;
}

static void read_process(struct reading *reading, struct cursor *in)
{
    struct recording *recording = reading->recording;
    uint32_t id = cursor_index(in, NONE);
    struct process_record process = {.pid = (uint32_t)cursor_varint(in)};
    process.name = read_string(recording, in);
    if (cursor_remaining(in)) {
        process.rank = cursor_index(in, MOST_RANKS);
        process.rank_count = cursor_index(in, MOST_RANKS);
    }
    if (in->overrun)
        return;
    uint32_t index = process_index(recording, id);
    recording->processes.items[index] = process;
}

static void read_thread(struct reading *reading, struct cursor *in)
{
    struct recording *recording = reading->recording;
    uint32_t id = cursor_index(in, NONE);
    struct thread_record thread = {.marked_task = ""};
    thread.process =
        referred(reading, in, cursor_varint(in), &recording->process_ids, process_index);
    thread.tid = (uint32_t)cursor_varint(in);
    uint32_t task_id = id - cursor_index(in, (size_t)id + 1);
    thread.start_time = cursor_varint(in) * recording->facts.time_unit;
    thread.name = read_string(recording, in);
    if (cursor_remaining(in)) {
        uint64_t life = cursor_varint(in) * MICROSECOND;
        thread.end_time = life ? thread.start_time + life : 0;
        thread.creator_tid = (uint32_t)cursor_varint(in);
        thread.merged_count = (uint32_t)cursor_varint(in);
        thread.marked_task = read_string(recording, in);
    }
    if (!in->overrun)
        define_thread(recording, id, task_id, thread);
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

/* Empty if the writer did not know of it. */
static struct cursor read_optional_column(struct cursor *in)
{
    return cursor_over(cursor_remaining(in) ? cursor_block(in) : (struct bytes){});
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
    uint32_t index = checked_id(reading, in, (uint64_t)batch.bases[0] + reading->location_base,
                                recording->locations.count + 1);
    CLEANUP(map_deinit) struct map last_by_module = {};
    for (uint64_t i = 0; i < batch.count; i++) {
        uint32_t module = referred_module(reading, in, cursor_varint(&batch.columns[0]));
        uint64_t address = (uint64_t)cursor_signed_varint(&batch.columns[1]);
        if (!batch_is_good(&batch, in))
            return;
        uint32_t *last = map_slot(&last_by_module, module);
        address += *last == NONE ? 0 : recording->locations.items[*last].address;
        *last = index++;
        *location_at(recording, *last) = (struct recorded_location){module, address, nullptr};
    }
}

static void read_nodes(struct reading *reading, struct cursor *in)
{
    struct recording *recording = reading->recording;
    struct batch batch = read_batch(in, 2, 3);
    uint32_t id = batch.bases[0], base = reading->node_base;
    uint64_t next_location = batch.bases[1];
    checked_id(reading, in, (uint64_t)id + base, recording->nodes.count + 1);
    if (id < FIRST_NODE)
        cursor_fail(in);
    for (uint64_t i = 0; i < batch.count; i++, id++) {
        uint8_t shape = cursor_u8(&batch.columns[0]);
        uint32_t parent = shape & 1 ? id - 1 : cursor_index(&batch.columns[1], id);
        uint64_t given = shape & 2 ? next_location : cursor_varint(&batch.columns[2]);
        uint32_t location = referred_location(reading, in, given);
        if (!batch_is_good(&batch, in))
            return;
        next_location = MAX(next_location, given + 1);
        *node_at(recording, id + base) =
            (struct recorded_node){parent < FIRST_NODE ? parent : parent + base, location};
    }
}

static void read_samples(struct reading *reading, struct cursor *in)
{
    struct recording *recording = reading->recording;
    struct batch batch = read_batch(in, 1, 3);
    uint64_t highest_node = batch.bases[0], time = 0;
    size_t next = recording->samples.count;
    for (uint64_t i = 0; i < batch.count; i++) {
        uint32_t thread = referred_thread(reading, in, cursor_varint(&batch.columns[0]));
        time += (uint64_t)cursor_signed_varint(&batch.columns[1]);
        uint64_t code = cursor_varint(&batch.columns[2]);
        uint32_t node =
            referred_node(reading, in, code & 1 ? (highest_node += code >> 1) : code >> 1);
        if (!batch_is_good(&batch, in))
            return;
        vector_push(&recording->samples, {time * recording->facts.time_unit, thread, node, 1});
    }
    for (struct cursor weights = read_optional_column(in); cursor_remaining(&weights);) {
        next += cursor_index(&weights, recording->samples.count - next);
        uint32_t ticks = cursor_index(&weights, MOST_TICKS_PER_SAMPLE + 1);
        if (weights.overrun)
            cursor_fail(in);
        else
            recording->samples.items[next++].ticks = ticks;
    }
}

static void read_labels(struct reading *reading, struct cursor *in)
{
    struct recording *recording = reading->recording;
    struct batch batch = read_batch(in, 0, 2);
    uint64_t id = 0;
    for (uint64_t i = 0; i < batch.count; i++) {
        id += (uint64_t)cursor_signed_varint(&batch.columns[0]);
        uint32_t location = referred_location(reading, in, id);
        const char *label = read_string(recording, &batch.columns[1]);
        if (!batch_is_good(&batch, in))
            return;
        recording->locations.items[location].label = label;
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
            .thread = referred_thread(reading, in, thread),
            .time = time * recording->facts.time_unit,
        };
        clock.cpu_time = cursor_varint(&batch.columns[2]) * 1000;
        clock.ticks = cursor_varint(&batch.columns[2]);
        if (!batch_is_good(&batch, in))
            return;
        vector_push(&recording->clocks, clock);
    }
}

static uint64_t read_cell(struct reading *reading, struct cursor *column, enum field_role role)
{
    if (role == ROLE_TEXT)
        return intern_string(&reading->recording->texts, cursor_string(column));
    uint64_t value = cursor_varint(column);
    if (role == ROLE_THREAD)
        return value ? referred_thread(reading, column, value - 1) : NONE;
    if (role == ROLE_NODE)
        return value ? referred_node(reading, column, value - 1) : NONE;
    return value;
}

static void read_rows(struct reading *reading, struct cursor *in)
{
    struct batch batch = read_batch(in, 1, 1);
    const struct series_type *type = series_types;
    while (type->number != batch.bases[0])
        if (++type == series_types + SERIES_COUNT)
            return;
    struct cursor columns[MOST_SERIES_FIELDS] = {};
    for (size_t field = 1; field < type->field_count; field++)
        columns[field] = cursor_over(cursor_block(in));
    uint64_t row[MOST_SERIES_FIELDS] = {};
    for (uint64_t i = 0; i < batch.count; i++) {
        row[0] += (uint64_t)cursor_signed_varint(&batch.columns[0]) * MICROSECOND;
        for (size_t field = 1; field < type->field_count; field++) {
            row[field] = read_cell(reading, &columns[field], role_of(type, field));
            if (columns[field].overrun)
                cursor_fail(in);
        }
        if (!batch_is_good(&batch, in))
            return;
        vector_append(&reading->recording->series[type - series_types], row, type->field_count);
    }
}

static void read_symbols(struct reading *reading, struct cursor *in)
{
    struct recording *recording = reading->recording;
    struct batch batch = read_batch(in, 0, 2);
    struct cursor *numbers = &batch.columns[0];
    for (uint64_t i = 0; i < batch.count; i++) {
        struct symbol_record symbol = {
            .module = map_get(&recording->module_ids.index_by_id, cursor_varint(numbers))};
        symbol.start = cursor_varint(numbers);
        symbol.size = cursor_varint(numbers);
        symbol.earliest_time = cursor_varint(numbers) * recording->facts.time_unit;
        symbol.latest_time =
            symbol.earliest_time + cursor_varint(numbers) * recording->facts.time_unit;
        symbol.name = read_string(recording, &batch.columns[1]);
        if (!batch_is_good(&batch, in))
            return;
        if (symbol.module != NONE)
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
        [RECORD_SYMBOLS] = read_symbols, [RECORD_ROWS] = read_rows,
    };
    if (type == RECORD_FACTS) {
        read_facts(recording, in);
    } else if (type == RECORD_PROGRESS) {
        uint64_t stride = recording->progress.stride;
        read_numbers(in, &recording->progress, sizeof recording->progress);
        recording->progress.stride = MAX(recording->progress.stride, stride);
        if (recording->facts.kept_time)
            vector_push(&recording->earlier_progress, recording->progress);
    } else if (type == RECORD_MARK) {
        vector_push(&recording->marks, cursor_varint(in));
    } else if (type == RECORD_END) {
        read_numbers(in, &recording->end, sizeof recording->end);
        recording->has_end = true;
    } else if (reading->reader->is_outline) {
        uint64_t count = type == RECORD_SAMPLES || type == RECORD_ROWS ? cursor_varint(in) : 0;
        if (type != RECORD_ROWS || cursor_varint(in) == series_types[SERIES_EVENT_SAMPLES].number)
            recording->sample_count += count;
    } else if (type < COUNT_OF(readers) && readers[type]) {
        readers[type](reading, in);
    }
}

bool recording_read_segment(struct recording *recording, struct recording_reader *reader)
{
    struct reading reading = {recording, reader, (uint32_t)recording->locations.count,
                              (uint32_t)recording->nodes.count - FIRST_NODE};
    unsigned type;
    struct cursor payload;
    while (container_next(&reader->container, &type, &payload)) {
        size_t size = cursor_remaining(&payload);
        uint64_t segment = type == RECORD_SEGMENT ? cursor_varint(&payload) : reader->segment;
        if (segment != reader->segment) {
            reader->segment = segment;
            return true;
        }
        read_record(&reading, type, &payload);
        if (payload.overrun)
            reader->container.damaged_bytes += size + 1;
    }
    return false;
}

/* Gives the locations and nodes whose definitions were lost a module and a location. */
static void fill_placeholders(struct recording *recording)
{
    uint32_t module = module_index(recording, NONE);
    uint32_t location = (uint32_t)recording->locations.count;
    location_at(recording, location);
    vector_for (each, &recording->locations)
        each->module = each->module == NONE ? module : each->module;
    for (size_t i = FIRST_NODE; i < recording->nodes.count; i++)
        if (recording->nodes.items[i].location == NONE)
            recording->nodes.items[i].location = location;
}

void recording_init_empty(struct recording *recording, uint64_t size)
{
    *recording = (struct recording){.size = size};
    for (size_t i = 0; i < fact_field_count; i++)
        if (!fact_fields[i].is_number)
            *(const char **)((char *)&recording->facts + fact_fields[i].offset) = "";
    for (size_t i = 0; i < FIRST_NODE; i++)
        vector_push(&recording->nodes, {NONE, NONE});
    intern_string(&recording->texts, "");
}

static struct error *read_recording(struct recording *recording, struct bytes file,
                                    const char *path, bool is_outline)
{
    *recording = (struct recording){};
    struct recording_reader reader = {.segment = 1, .is_outline = is_outline};
    struct error *error = container_reader_init(&reader.container, file, RECORDING_MAGIC, path);
    recording->is_newer_format = error && container_has_magic(file, RECORDING_MAGIC);
    TRY(error);
    recording_init_empty(recording, file.size);
    while (recording_read_segment(recording, &reader))
        continue;
    recording->damaged_bytes = reader.container.damaged_bytes;
    container_reader_deinit(&reader.container);
    if (recording->damaged_bytes)
        fill_placeholders(recording);
    recording_keep_end(recording);
    if (reader.segment > 1 || recording->cut_time)
        recording_tidy(recording);
    series_sort(recording->series);

    if (recording->facts.interval)
        return nullptr;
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
    for (size_t i = 0; i < SERIES_COUNT; i++)
        vector_deinit(&recording->series[i]);
    intern_table_deinit(&recording->texts);
    vector_deinit(&recording->earlier_progress);
    arena_deinit(&recording->strings);
    struct recorded_ids *ids[] = {&recording->module_ids, &recording->process_ids,
                                  &recording->thread_ids};
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        vector_deinit(ids[i]);
        map_deinit(&ids[i]->index_by_id);
    }
    vector_deinit(&recording->task_ids);
    map_deinit(&recording->first_thread_by_task_id);
}
