#include "profile/build.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "profile/cpu_time.h"

/* Bounds the rows that one entry of a damaged recording can cause. */
#define MOST_ROWS_PER_UNSAMPLED_TIME 4096

/* How one module's names map to the profile's, filled as they are needed. */
struct module_links {
    const struct module_names *names; /* null for a module with no file */
    uint32_t *functions, *frames;
    uint32_t unresolved_frame;
};

struct builder {
    struct profile *profile;
    struct intern_table known_strings;
    u32_vector string_offsets;
    struct buffer scratch;
    struct map file_by_path, module_by_text, frame_by_label;
    VECTOR(struct module_links) links; /* by profile module */
};

static text_id add_text(struct builder *builder, const char *raw)
{
    uint32_t id = intern_string(&builder->known_strings, raw);
    if (id == builder->string_offsets.count) {
        builder->scratch.count = 0;
        text_make_printable(&builder->scratch, raw);
        size_t size = builder->scratch.count + 1;
        vector_push(&builder->string_offsets, (uint32_t)builder->profile->strings.count);
        vector_append(&builder->profile->strings, buffer_as_string(&builder->scratch), size);
    }
    return builder->string_offsets.items[id];
}

static uint32_t add_file(struct builder *builder, const char *path)
{
    text_id stored = add_text(builder, path);
    uint32_t *file = map_slot(&builder->file_by_path, stored);
    if (*file == NONE)
        *file = vector_push(&builder->profile->files, {stored, add_text(builder, path_name(path))});
    return *file;
}

static void describe_names(struct builder *builder, struct profile_module *module,
                           const struct module_names *names)
{
    module->best_source = names->best_source;
    module->binary_path = add_text(builder, names_string(names, names->binary_path));
    module->debug_path = add_text(builder, names_string(names, names->debug_path));
    module->missing_part = add_text(builder, names_string(names, names->missing_part));
    module->first_note = (uint32_t)builder->profile->notes.count;
    module->note_count = (uint32_t)names->notes.count;
    vector_for (note, &names->notes)
        vector_push(&builder->profile->notes,
                    {add_text(builder, names_string(names, note->place)),
                     add_text(builder, names_string(names, note->outcome)), note->is_wrong_build});
}

static uint32_t add_module(struct builder *builder, const struct module_record *record,
                           struct stored_names *store)
{
    AUTO_FREE char *key = stored_module_key(record);
    struct profile_module module = {
        .name = add_text(builder, path_name(record->path)),
        .path = add_text(builder, record->path),
        .identity = add_text(builder, record->identity),
        .key = add_text(builder, key),
        .trouble = add_text(builder, record->trouble),
        .kind = record->kind,
    };
    uint32_t *index = map_slot(&builder->module_by_text, pair_key(module.path, module.key));
    if (*index != NONE)
        return *index;
    struct module_links links = {.unresolved_frame = NONE};
    if (record->kind == MODULE_FILE || record->kind == MODULE_VDSO) {
        links.names = stored_names_for(store, key);
        links.functions = allocate_indexes(links.names->functions.count);
        links.frames = allocate_indexes(links.names->frames.values.count);
        describe_names(builder, &module, links.names);
    }
    vector_push(&builder->links, links);
    return *index = vector_push(&builder->profile->modules, module);
}

/* A frame for a function of which only a name is known. */
static uint32_t add_plain_frame(struct builder *builder, uint32_t module, const char *name,
                                enum function_kind kind)
{
    text_id stored = add_text(builder, name);
    uint32_t *frame = map_slot(&builder->frame_by_label, pair_key(module, stored));
    if (*frame == NONE) {
        uint32_t function = vector_push(&builder->profile->functions, {.name = stored,
                                                                       .full_name = stored,
                                                                       .mangled_name = stored,
                                                                       .module = module,
                                                                       .kind = kind});
        *frame = vector_push(&builder->profile->frames, {.function = function, .host = NONE});
    }
    return *frame;
}

static uint32_t add_named_function(struct builder *builder, uint32_t module, uint32_t id)
{
    const struct module_links *links = &builder->links.items[module];
    if (links->functions[id] != NONE)
        return links->functions[id];
    const struct module_names *names = links->names;
    const struct named_function *named = &names->functions.items[id];
    const char *name = names_string(names, named->name);
    struct profile_function function = {
        .name = add_text(builder, name),
        .full_name = add_text(builder, names_string(names, named->full_name)),
        .mangled_name = add_text(builder, names_string(names, named->mangled_name)),
        .other_names = add_text(builder, names_string(names, named->other_names)),
        .module = module,
        .file = add_file(builder, names_string(names, named->file)),
        .line = named->line,
        .kind = starts_with(name, "func@0x") ? FUNCTION_NAMELESS : FUNCTION_NAMED,
        .key = add_text(builder, names_string(names, named->key)),
        .start = named->start,
    };
    return links->functions[id] = vector_push(&builder->profile->functions, function);
}

static uint32_t add_named_frame(struct builder *builder, uint32_t module, uint32_t innermost)
{
    const struct module_links *links = &builder->links.items[module];
    AUTO_VECTOR u32_vector chain = {};
    uint32_t id = innermost;
    for (; id != NONE && links->frames[id] == NONE; id = names_frame(links->names, id)->host)
        vector_push(&chain, id);
    uint32_t host = id == NONE ? NONE : links->frames[id];
    while (chain.count) {
        id = chain.items[--chain.count];
        const struct named_frame *frame = names_frame(links->names, id);
        uint32_t function = add_named_function(builder, module, frame->function);
        uint32_t file = add_file(builder, names_string(links->names, frame->file));
        host = links->frames[id] =
            vector_push(&builder->profile->frames, {function, file, frame->line, host});
        /* Assembly and lambdas have lines, and no declarations. */
        if (!builder->profile->functions.items[function].file)
            builder->profile->functions.items[function].file = file;
    }
    return host;
}

static uint32_t add_unresolved_frame(struct builder *builder, uint32_t module)
{
    if (builder->links.items[module].unresolved_frame == NONE) {
        const char *name =
            profile_text(builder->profile, builder->profile->modules.items[module].name);
        AUTO_FREE char *label = string_format(*name == '[' ? "%s" : "[%s]", name);
        builder->links.items[module].unresolved_frame =
            add_plain_frame(builder, module, label, FUNCTION_UNRESOLVED);
    }
    return builder->links.items[module].unresolved_frame;
}

static void add_locations(struct builder *builder, const struct recording *recording,
                          struct stored_names *store)
{
    AUTO_FREE uint32_t *modules = allocate_indexes(recording->modules.count);
    for (size_t i = 0; i < recording->modules.count; i++)
        modules[i] = add_module(builder, &recording->modules.items[i], store);
    vector_for (recorded, &recording->locations) {
        uint32_t module = modules[recorded->module];
        const struct module_names *names = builder->links.items[module].names;
        const struct named_address *named = names ? names_find(names, recorded->address) : nullptr;
        struct profile_location location = {.address = recorded->address +
                                                       (names ? names->address_shift : 0)};
        if (recorded->label)
            location.frame = add_plain_frame(builder, module, recorded->label, FUNCTION_NAMED);
        else if (named && named->frame != NONE)
            location.frame = add_named_frame(builder, module, named->frame);
        else
            location.frame = add_unresolved_frame(builder, module);
        vector_push(&builder->profile->locations, location);
    }
}

static uint32_t add_special_location(struct builder *builder, enum function_kind kind)
{
    static const char *const names[] = {
        [FUNCTION_TRUNCATED] = "[truncated]",
        [FUNCTION_KERNEL] = "[kernel]",
        [FUNCTION_LOST] = "[lost]",
        [FUNCTION_UNSAMPLED] = "[unsampled]",
    };
    struct module_record record = {kind == FUNCTION_KERNEL ? MODULE_KERNEL : MODULE_UNKNOWN, false,
                                   names[kind], "", ""};
    uint32_t frame =
        add_plain_frame(builder, add_module(builder, &record, nullptr), names[kind], kind);
    return vector_push(&builder->profile->locations, {.frame = frame});
}

static void add_nodes(struct builder *builder, const struct recording *recording)
{
    struct profile *profile = builder->profile;
    uint32_t truncated = add_special_location(builder, FUNCTION_TRUNCATED);
    for (size_t i = 0; i < recording->nodes.count; i++) {
        const struct recorded_node *node = &recording->nodes.items[i];
        vector_push(
            &profile->nodes,
            {node->parent, i != STACK_WHOLE && i < FIRST_NODE ? truncated : node->location});
    }
}

static void add_threads(struct builder *builder, const struct recording *recording)
{
    struct profile *profile = builder->profile;
    text_id host = add_text(builder, recording->facts.host);
    uint64_t *rank_count = &profile->run.job.rank_count;
    vector_for (process, &recording->processes)
        *rank_count = MAX(*rank_count, process->rank_count);
    vector_for (process, &recording->processes)
        vector_push(&profile->processes,
                    {process->pid, add_text(builder, process->name), host,
                     process->rank < *rank_count && process->rank_count == *rank_count
                         ? process->rank
                         : NONE});
    CLEANUP(map_deinit) struct map plain_records = {};
    AUTO_FREE uint64_t *ends = allocate(recording->threads.count, sizeof *ends);
    vector_for (thread, &recording->threads)
        ends[thread->task] = MAX(ends[thread->task], thread->end_time);
    vector_for (thread, &recording->threads) {
        uint32_t index = (uint32_t)profile->threads.count;
        uint32_t *plain = map_slot(&plain_records, pair_key(thread->task, thread->process));
        *plain = MIN(*plain, index);
        profile->run.thread_count += thread->merged_count ?: thread->task == index;
        profile->run.merged_threads += thread->merged_count;
        vector_push(&profile->threads,
                    {thread->process, thread->tid, thread->task, add_text(builder, thread->name),
                     add_text(builder, thread->marked_task), *plain, thread->creator_tid,
                     thread->merged_count, thread->start_time,
                     MIN(ends[thread->task] ?: UINT64_MAX, recording->progress.time)});
    }
    /* The last is the owner of time that is no known thread's. */
    text_id unknown = add_text(builder, "[unknown]");
    uint32_t process = vector_push(&profile->processes, {0, unknown, host, NONE});
    uint32_t index = (uint32_t)profile->threads.count;
    vector_push(&profile->threads, {process, 0, index, unknown, .plain = index});
}

static uint32_t to_profile_time(const struct profile *profile, uint64_t time)
{
    return (uint32_t)MIN(time / profile->run.time_unit, UINT32_MAX);
}

static uint32_t stack_of(void *, uint32_t recorded_node)
{
    return recorded_node == STACK_WHOLE ? STACK_DAMAGED : recorded_node;
}

static void add_series(struct builder *builder, const struct recording *recording)
{
    u64_vector *series = builder->profile->series;
    for (size_t id = 0; id < SERIES_COUNT; id++) {
        const u64_vector *cells = &recording->series[id];
        vector_append(&series[id], cells->items, cells->count);
    }
    AUTO_FREE uint32_t *texts = allocate_indexes(recording->texts.values.count);
    for (uint32_t i = 0; i < recording->texts.values.count; i++)
        texts[i] = add_text(builder, interned(&recording->texts, i));
    series_renumber(series, ROLE_TEXT, series_look_up, texts);
    series_renumber(series, ROLE_NODE, stack_of, nullptr);
}

static void add_unsampled_times(struct builder *builder, const struct unsampled_times *rest)
{
    struct profile *profile = builder->profile;
    uint32_t nodes[FUNCTION_KIND_COUNT];
    for (enum function_kind kind = FUNCTION_KERNEL; kind < FUNCTION_KIND_COUNT; kind++)
        nodes[kind] =
            vector_push(&profile->nodes, {STACK_WHOLE, add_special_location(builder, kind)});
    vector_for (entry, rest) {
        uint64_t left = MIN(entry->amount, (uint64_t)MOST_ROWS_PER_UNSAMPLED_TIME * UINT32_MAX);
        for (; left; left -= vector_last(&profile->sample_weights)) {
            vector_push(&profile->sample_times, to_profile_time(profile, entry->time));
            vector_push(&profile->sample_threads,
                        MIN(entry->thread, (uint32_t)profile->threads.count - 1));
            vector_push(&profile->sample_nodes,
                        entry->node == NONE ? nodes[entry->kind] : stack_of(nullptr, entry->node));
            vector_push(&profile->sample_weights, (uint32_t)MIN(left, UINT32_MAX));
        }
    }
}

static void add_samples(struct builder *builder, const struct recording *recording)
{
    struct profile *profile = builder->profile;
    size_t count = profile->run.sample_count = recording->samples.count;
    profile->run.time_unit =
        MICROSECOND * (1 + recording->progress.time / MICROSECOND / UINT32_MAX);
    AUTO_FREE uint8_t *ends = allocate(recording->nodes.count, sizeof *ends);
    for (size_t i = 0; i < recording->nodes.count; i++)
        ends[i] = i < FIRST_NODE ? (uint8_t)MIN(i, STACK_DAMAGED)
                                 : ends[recording->nodes.items[i].parent];

    double squares = 0;
    uint32_t *times = vector_extend(&profile->sample_times, count);
    uint32_t *threads = vector_extend(&profile->sample_threads, count);
    uint32_t *nodes = vector_extend(&profile->sample_nodes, count);
    for (size_t i = 0; i < count; i++) {
        const struct recorded_sample *sample = &recording->samples.items[i];
        times[i] = to_profile_time(profile, sample->time);
        threads[i] = sample->thread;
        nodes[i] = stack_of(nullptr, sample->node);
        profile->run.samples_by_end[ends[nodes[i]]] += sample->ticks;
        profile->run.tick_count += sample->ticks;
        squares += (double)sample->ticks * sample->ticks;
    }
    /* A sample that stands for n ticks adds n squared to a total's variance. */
    profile->run.effective_interval =
        (uint64_t)((double)recording->facts.interval *
                   MAX(squares / (double)MAX(profile->run.tick_count, 1), 1));
    AUTO_VECTOR struct unsampled_times rest = {};
    account_cpu_time(recording, vector_extend(&profile->sample_weights, count), &rest);
    add_unsampled_times(builder, &rest);
}

static char *longer_label(const struct profile *profile, const struct profile_function *function,
                          int round)
{
    const char *label = profile_text(profile, function->label);
    if (round == 0)
        return string_copy(profile_text(profile, function->full_name));
    if (round == 1 && function->file)
        return string_format("%s (%s)", label,
                             profile_text(profile, profile->files.items[function->file].name));
    if (round == 2 && function->start)
        return string_format("%s@0x%" PRIx64, label, function->start);
    if (round == 3)
        return string_format("%s (copy %zu)", label, (size_t)(function - profile->functions.items));
    return string_copy(label);
}

/* Overloads are told apart by their parameters, static functions by their file or address. */
static void add_labels(struct builder *builder)
{
    struct profile *profile = builder->profile;
    vector_for (function, &profile->functions)
        function->label = function->name;
    for (int round = 0; round < 4; round++) {
        CLEANUP(map_deinit) struct map repeats = {};
        vector_for (function, &profile->functions)
            ++*map_slot(&repeats, pair_key(function->module, function->label));
        if (repeats.count == profile->functions.count)
            break;
        vector_for (function, &profile->functions) {
            if (!map_get(&repeats, pair_key(function->module, function->label)))
                continue;
            AUTO_FREE char *label = longer_label(profile, function, round);
            function->label = add_text(builder, label);
        }
    }
}

static void add_run(struct builder *builder, const struct recording *recording)
{
    struct profile_run *run = &builder->profile->run;
    for (size_t i = 0; i < fact_field_count; i++) {
        const void *field = (const char *)&recording->facts + fact_fields[i].offset;
        run->fact_values[i] = fact_fields[i].is_number
                                  ? *(const uint64_t *)field
                                  : add_text(builder, *(const char *const *)field);
    }
    vector_for (mark, &recording->marks)
        vector_push(&builder->profile->marks, *mark);
    run->progress = recording->progress;
    run->end = recording->end;
    run->cut_time = recording->cut_time;
    run->has_end = recording->has_end;
    run->damaged_bytes = recording->damaged_bytes;
}

static void builder_deinit(struct builder *builder)
{
    vector_for (links, &builder->links) {
        free(links->functions);
        free(links->frames);
    }
    vector_deinit(&builder->links);
    map_deinit(&builder->file_by_path);
    map_deinit(&builder->module_by_text);
    map_deinit(&builder->frame_by_label);
    vector_deinit(&builder->scratch);
    vector_deinit(&builder->string_offsets);
    intern_table_deinit(&builder->known_strings);
}

void profile_relabel(struct profile *profile)
{
    CLEANUP(builder_deinit) struct builder builder = {.profile = profile};
    add_labels(&builder);
}

void profile_build(struct profile *profile, const struct recording *recording,
                   struct stored_names *names)
{
    *profile = (struct profile){.run.names_were_damaged = names->is_damaged};
    CLEANUP(builder_deinit) struct builder builder = {.profile = profile};
    add_file(&builder, "");
    add_run(&builder, recording);
    add_locations(&builder, recording, names);
    add_nodes(&builder, recording);
    add_threads(&builder, recording);
    add_samples(&builder, recording);
    add_series(&builder, recording);
    add_labels(&builder);
}
