#include "profile/merge.h"

#include "profile/build.h"

enum meaning {
    A_TEXT,
    A_NODE,
    A_PROCESS,
    A_THREAD,
    A_TIME, /* 64 bits of nanoseconds; the others are 32 bits */
    A_TIME_IN_UNITS,
};

#define PLACE(column) offsetof(struct profile, column)
#define ROW_OF(column) typeof(*((struct profile *)0)->column.items)

struct column {
    size_t place, row_size;
};

struct field {
    struct column column;
    size_t offset;
    enum meaning meaning;
};

// clang-format off
#define COLUMN(name) {PLACE(name), sizeof(ROW_OF(name))},
#define FIELD(column, name, meaning) {COLUMN(column) offsetof(ROW_OF(column), name), meaning}
#define WHOLE_ROW(column, meaning) {COLUMN(column) 0, meaning}
// clang-format on

static const struct column columns[] = {PROFILE_COLUMNS(COLUMN)};

/*
 * The columns up to `nodes` are unified. The others are appended, and these are their fields that
 * then change. A series needs no line here: its fields have roles.
 */
static const struct field fields[] = {
    FIELD(processes, name, A_TEXT),
    FIELD(processes, host, A_TEXT),
    FIELD(threads, process, A_PROCESS),
    FIELD(threads, task, A_THREAD),
    FIELD(threads, name, A_TEXT),
    FIELD(threads, marked_task, A_TEXT),
    FIELD(threads, plain, A_THREAD),
    FIELD(threads, start_time, A_TIME),
    FIELD(threads, end_time, A_TIME),
    FIELD(parts, host, A_TEXT),
    FIELD(parts, start_time, A_TIME),
    FIELD(parts, end_time, A_TIME),
    WHOLE_ROW(marks, A_TIME),
    WHOLE_ROW(sample_times, A_TIME_IN_UNITS),
    WHOLE_ROW(sample_threads, A_THREAD),
    WHOLE_ROW(sample_nodes, A_NODE),
};

static bool is_by_sample(struct column column)
{
    return column.place >= PLACE(sample_times) && column.place <= PLACE(sample_weights);
}

/* Any vector. */
struct rows {
    uint8_t *items;
    size_t count, capacity;
};

static struct rows rows_of(const struct profile *profile, struct column column)
{
    struct rows rows;
    memcpy(&rows, (const char *)profile + column.place, sizeof rows);
    return rows;
}

/* Gives the new rows. */
static struct rows append(struct profile *profile, struct column column, struct rows more)
{
    if (!more.count)
        return more;
    struct rows rows = rows_of(profile, column);
    if (rows.count + more.count > rows.capacity) {
        rows.capacity = MAX(rows.count + more.count, 2 * rows.capacity);
        rows.items = reallocate(rows.items, rows.capacity, column.row_size);
    }
    more.items =
        memcpy(rows.items + rows.count * column.row_size, more.items, more.count * column.row_size);
    rows.count += more.count;
    memcpy((char *)profile + column.place, &rows, sizeof rows);
    return more;
}

/* How one part's numbers become the whole's. */
struct translation {
    struct merger *merger;
    const struct profile *part;
    uint32_t *texts, *modules, *files, *functions, *frames, *locations, *nodes;
    uint32_t first_process, first_thread;
    uint64_t old_unit, new_unit;
    uint64_t delay, advance; /* times are made later by the one, and earlier by the other */
};

static text_id text_of(struct translation *work, text_id old)
{
    struct merger *merger = work->merger;
    old = old < work->part->strings.count ? old : 0;
    if (work->texts[old] != NONE)
        return work->texts[old];
    const char *text = profile_text(work->part, old);
    uint32_t id = intern_string(&merger->texts, text);
    if (id == merger->text_offsets.count) {
        size_t size = strlen(text) + 1;
        vector_push(&merger->text_offsets, (uint32_t)merger->whole.strings.count);
        vector_append(&merger->whole.strings, text, size);
    }
    return work->texts[old] = merger->text_offsets.items[id];
}

static void translate_texts(struct translation *work, text_id *const *texts)
{
    for (; *texts; texts++)
        **texts = text_of(work, **texts);
}
#define TRANSLATE_TEXTS(work, ...) translate_texts(work, (text_id *[]){__VA_ARGS__, nullptr})

static uint32_t unify_module(struct translation *work, struct profile_module module)
{
    struct profile *whole = &work->merger->whole;
    TRANSLATE_TEXTS(work, &module.name, &module.path, &module.identity, &module.key,
                    &module.trouble, &module.binary_path, &module.debug_path, &module.missing_part);
    uint32_t *id = map_slot(&work->merger->module_by_texts, pair_key(module.path, module.key));
    if (*id != NONE && whole->modules.items[*id].best_source >= module.best_source)
        return *id;
    const struct profile_note *notes = work->part->notes.items;
    for (uint32_t i = module.first_note; i < module.first_note + module.note_count; i++)
        vector_push(&whole->notes, {text_of(work, notes[i].place), text_of(work, notes[i].outcome),
                                    notes[i].is_wrong_build});
    module.first_note = (uint32_t)whole->notes.count - module.note_count;
    if (*id == NONE)
        *id = vector_push(&whole->modules, module);
    whole->modules.items[*id] = module;
    return *id;
}

static uint32_t unify_file(struct translation *work, struct profile_file file)
{
    TRANSLATE_TEXTS(work, &file.path, &file.name);
    uint32_t *id = map_slot(&work->merger->file_by_path, file.path);
    return *id = *id == NONE ? vector_push(&work->merger->whole.files, file) : *id;
}

/* A part may have seen only inlined copies of a function, and so know less of it. */
static uint32_t unify_function(struct translation *work, struct profile_function function)
{
    struct profile *whole = &work->merger->whole;
    TRANSLATE_TEXTS(work, &function.name, &function.full_name, &function.mangled_name,
                    &function.other_names, &function.key);
    function.module = work->modules[function.module];
    function.file = work->files[function.file];
    uint32_t identity[] = {function.module, function.key, function.key ? 0 : function.name};
    uint32_t id = intern(&work->merger->functions, identity, sizeof identity);
    if (id == whole->functions.count)
        vector_push(&whole->functions, function);
    else if (function.start && !whole->functions.items[id].start)
        whole->functions.items[id] = function;
    return id;
}

static uint32_t unify_frame(struct translation *work, struct profile_frame frame)
{
    frame.function = work->functions[frame.function];
    frame.file = work->files[frame.file];
    frame.host = frame.host == NONE ? NONE : work->frames[frame.host];
    uint32_t id = intern(&work->merger->frames, &frame, sizeof frame);
    if (id == work->merger->whole.frames.count)
        vector_push(&work->merger->whole.frames, frame);
    return id;
}

static uint32_t unify_location(struct translation *work, struct profile_location location)
{
    location.frame = work->frames[location.frame];
    uint32_t id = intern(&work->merger->locations, &location, sizeof location);
    if (id == work->merger->whole.locations.count)
        vector_push(&work->merger->whole.locations, location);
    return id;
}

static uint32_t unify_node(struct translation *work, uint32_t old)
{
    struct profile *whole = &work->merger->whole;
    struct profile_node node = work->part->nodes.items[old];
    node.location = node.location == NONE ? NONE : work->locations[node.location];
    if (old < FIRST_NODE)
        return old < whole->nodes.count ? old : vector_push(&whole->nodes, node);
    node.parent = work->nodes[node.parent];
    uint32_t *id = map_slot(&work->merger->node_by_parts, pair_key(node.parent, node.location));
    return *id = *id == NONE ? vector_push(&whole->nodes, node) : *id;
}

static void unify(struct translation *work)
{
    const struct profile *part = work->part;
    work->texts = allocate_indexes(part->strings.count);
    text_of(work, 0);
#define UNIFY(column, unify_row)                                                                   \
    work->column = allocate_indexes(part->column.count);                                           \
    for (uint32_t i = 0; i < part->column.count; i++)                                              \
    work->column[i] = unify_row(work, part->column.items[i])
    UNIFY(modules, unify_module);
    UNIFY(files, unify_file);
    UNIFY(functions, unify_function);
    UNIFY(frames, unify_frame);
    UNIFY(locations, unify_location);
    work->nodes = allocate_indexes(part->nodes.count);
    for (uint32_t i = 0; i < part->nodes.count; i++)
        work->nodes[i] = unify_node(work, i);
}

static void translation_deinit(struct translation *work)
{
    uint32_t *tables[] = {work->texts,  work->modules,   work->files, work->functions,
                          work->frames, work->locations, work->nodes};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        free(tables[i]);
}

static uint32_t translated(struct translation *work, enum meaning meaning, uint32_t old)
{
    if (old == NONE)
        return NONE;
    if (meaning == A_TEXT)
        return text_of(work, old);
    if (meaning == A_NODE)
        return work->nodes[old];
    return old + (meaning == A_THREAD ? work->first_thread : work->first_process);
}

static void *field_in(struct field field, struct rows rows, size_t row)
{
    return rows.items + row * field.column.row_size + field.offset;
}

static void translate_times(struct translation work, struct field field, struct rows rows)
{
    uint64_t later = work.delay / work.new_unit, earlier = work.advance / work.new_unit;
    for (size_t i = 0; i < rows.count; i++) {
        if (field.meaning == A_TIME) {
            uint64_t *time = field_in(field, rows, i);
            *time = subtract_or_zero(*time + work.delay, work.advance);
            continue;
        }
        uint32_t *time = field_in(field, rows, i);
        uint64_t units =
            work.old_unit == work.new_unit ? *time : *time * work.old_unit / work.new_unit;
        *time = (uint32_t)MIN(subtract_or_zero(units + later, earlier), UINT32_MAX);
    }
}

static void translate_field(struct translation work, struct field field, struct rows rows)
{
    if (field.meaning >= A_TIME) {
        translate_times(work, field, rows);
        return;
    }
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t *number = field_in(field, rows, i);
        *number = translated(&work, field.meaning, *number);
    }
}

static void translate_series(struct translation *work, const struct series_type *type,
                             struct rows cells)
{
    for (size_t i = 0; i < cells.count; i++) {
        uint64_t *cell = (uint64_t *)cells.items + i;
        enum field_role role = role_of(type, i % type->field_count);
        if (role == ROLE_TIME)
            *cell += work->delay;
        else if (role == ROLE_THREAD || role == ROLE_NODE || role == ROLE_TEXT)
            *cell = translated(work,
                               role == ROLE_THREAD ? A_THREAD
                               : role == ROLE_NODE ? A_NODE
                                                   : A_TEXT,
                               (uint32_t)*cell);
    }
}

static void append_translated(struct translation *work, struct profile *to, struct column column,
                              size_t first, size_t end)
{
    if (first >= end)
        return;
    uint8_t *items = rows_of(work->part, column).items + first * column.row_size;
    struct rows rows = append(to, column, (struct rows){items, end - first, 0});
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (fields[i].column.place == column.place)
            translate_field(*work, fields[i], rows);
    size_t series = (column.place - PLACE(series)) / sizeof(u64_vector);
    if (series < SERIES_COUNT)
        translate_series(work, &series_types[series], rows);
}

static void retime(struct merger *merger, uint64_t unit, uint64_t advance)
{
    struct profile *whole = &merger->whole;
    struct translation work = {
        .old_unit = whole->run.time_unit, .new_unit = unit, .advance = advance};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (fields[i].meaning < A_TIME)
            continue;
        translate_times(work, fields[i], rows_of(whole, fields[i].column));
        translate_times(work, fields[i], rows_of(&merger->unsampled, fields[i].column));
    }
    for (size_t id = 0; id < SERIES_COUNT; id++)
        for (size_t at = 0; at < whole->series[id].count; at += series_types[id].field_count)
            whole->series[id].items[at] = subtract_or_zero(whole->series[id].items[at], advance);
    whole->run.time_unit = unit;
    whole->run.progress.time = subtract_or_zero(whole->run.progress.time, advance);
}

/* Times are 32 bits, so a longer run needs a coarser unit. */
static void make_room_for_time(struct merger *merger, uint64_t end_time)
{
    uint64_t unit = merger->whole.run.time_unit;
    while (end_time / unit > UINT32_MAX)
        unit *= 2;
    if (unit != merger->whole.run.time_unit)
        retime(merger, unit, 0);
}

void merger_drop_cut_time(struct merger *merger)
{
    if (merger->whole.run.cut_time)
        retime(merger, merger->whole.run.time_unit, merger->whole.run.cut_time);
}

static void add_numbers(void *totals, const void *more, size_t size)
{
    for (size_t i = 0; i < size / sizeof(uint64_t); i++)
        ((uint64_t *)totals)[i] += ((const uint64_t *)more)[i];
}

/* The job is described by its first rank, and ended as its first rank to fail did. */
static void add_run(struct translation *work, bool is_first)
{
    struct profile_run *total = &work->merger->whole.run, before = *total;
    const struct profile_run *run = &work->part->run;
    for (size_t i = 0; i < fact_field_count && is_first; i++)
        total->fact_values[i] = fact_fields[i].is_number
                                    ? run->fact_values[i]
                                    : text_of(work, (text_id)run->fact_values[i]);
    add_numbers(&total->progress, &run->progress, sizeof run->progress);
    total->progress.time = MAX(before.progress.time, work->delay + run->progress.time);
    total->progress.stride = MAX(before.progress.stride, run->progress.stride);
    total->progress.paused_time = MAX(before.progress.paused_time, run->progress.paused_time);
    total->progress.collector_peak_memory =
        MAX(before.progress.collector_peak_memory, run->progress.collector_peak_memory);
    add_numbers(&total->end, &run->end, sizeof run->end);
    const struct end_record *end = before.end.how || before.end.code ? &before.end : &run->end;
    total->end.how = end->how;
    total->end.code = end->code;
    total->has_end = (is_first || before.has_end) && run->has_end;
    total->damaged_bytes += run->damaged_bytes;
    total->names_were_damaged |= run->names_were_damaged;
    total->sample_count += run->sample_count;
    total->thread_count += run->thread_count;
    total->merged_threads += run->merged_threads;
    total->tick_count += run->tick_count;
    total->effective_interval = MAX(before.effective_interval, run->effective_interval);
    total->cut_time = is_first ? run->cut_time : MIN(before.cut_time, run->cut_time);
    add_numbers(total->samples_by_end, run->samples_by_end, sizeof run->samples_by_end);
}

void merger_add(struct merger *merger, const struct profile *part, uint64_t delay)
{
    struct profile *whole = &merger->whole;
    bool is_first = !whole->nodes.count;
    if (is_first)
        whole->run.time_unit = part->run.time_unit;
    make_room_for_time(merger, delay + part->run.progress.time);
    CLEANUP(translation_deinit) struct translation work = {
        .merger = merger,
        .part = part,
        .first_process = (uint32_t)whole->processes.count,
        .first_thread = (uint32_t)whole->threads.count,
        .old_unit = part->run.time_unit,
        .new_unit = whole->run.time_unit,
        .delay = delay,
    };
    unify(&work);
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        size_t count = columns[i].place > PLACE(nodes) ? rows_of(part, columns[i]).count : 0;
        size_t split = is_by_sample(columns[i]) ? MIN(part->run.sample_count, count) : count;
        append_translated(&work, whole, columns[i], 0, split);
        append_translated(&work, &merger->unsampled, columns[i], split, count);
    }
    add_run(&work, is_first);
}

void merger_finish(struct merger *merger, struct profile *profile)
{
    *profile = merger->whole;
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        append(profile, columns[i], rows_of(&merger->unsampled, columns[i]));
    series_sort(profile->series);
    profile_relabel(profile);

    profile_deinit(&merger->unsampled);
    intern_table_deinit(&merger->texts);
    intern_table_deinit(&merger->functions);
    intern_table_deinit(&merger->frames);
    intern_table_deinit(&merger->locations);
    vector_deinit(&merger->text_offsets);
    map_deinit(&merger->module_by_texts);
    map_deinit(&merger->file_by_path);
    map_deinit(&merger->node_by_parts);
}
