/*
 * Protocol buffers that are written end to end read as one, with their repeated fields joined.
 * So each entry is packed as a profile of its own, and none has to be kept.
 */
#include <zlib.h>

#include "base/intern.h"
#include "base/text.h"
#include "export/build_id.h"
#include "export/exports.h"
#include "export/period.h"
#include "export/used_parts.h"
#include "pprof.pb-c.h"
#include "query/origin.h"

struct pprof {
    const struct view *view;
    gzFile file;
    struct used_parts used;
    string_vector names; /* by function number */
    struct intern_table strings;
    struct map function_ids; /* by function and file */
    bool *frame_has_location;
    struct buffer packed;
};

/* All the samples of one thread with one stack. */
struct tally {
    uint32_t thread, stack;
    int64_t samples, time;
};

static void write_part(struct pprof *pprof, const Pprof__Profile *part)
{
    pprof->packed.count = 0;
    size_t size = pprof__profile__get_packed_size(part);
    pprof__profile__pack(part, vector_extend(&pprof->packed, size));
    gzfwrite(pprof->packed.items, 1, size, pprof->file);
}

#define WRITE_ENTRY(pprof, field, entry)                                                           \
    do {                                                                                           \
        Pprof__Profile part_ = PPROF__PROFILE__INIT;                                               \
        auto entry_ = (entry);                                                                     \
        part_.field = &entry_;                                                                     \
        part_.n_##field = 1;                                                                       \
        write_part(pprof, &part_);                                                                 \
    } while (0)

static int64_t string_id(struct pprof *pprof, const char *text)
{
    size_t known = pprof->strings.values.count;
    uint32_t id = intern_string(&pprof->strings, text);
    if (id == known)
        WRITE_ENTRY(pprof, strings, (char *)text);
    return id;
}

static int64_t profile_string_id(struct pprof *pprof, text_id text)
{
    return string_id(pprof, profile_text(pprof->view->profile, text));
}

static Pprof__Measure measure_of(struct pprof *pprof, const char *name, const char *unit)
{
    Pprof__Measure measure = PPROF__MEASURE__INIT;
    measure.name = string_id(pprof, name);
    measure.unit = string_id(pprof, unit);
    return measure;
}

static void write_header(struct pprof *pprof)
{
    const struct profile *profile = pprof->view->profile;
    string_id(pprof, "");
    Pprof__Measure samples = measure_of(pprof, "samples", "count");
    Pprof__Measure cpu =
        measure_of(pprof, profile->measure ?: "cpu", profile->measure ? "count" : "nanoseconds");
    WRITE_ENTRY(pprof, measures, &samples);
    WRITE_ENTRY(pprof, measures, &cpu);
    WRITE_ENTRY(pprof, comments, string_id(pprof, profile->facts.command));

    struct period period = period_shown(pprof->view);
    Pprof__Profile header = PPROF__PROFILE__INIT;
    header.start_date = (int64_t)(profile->facts.start_date + period.begin);
    header.duration = (int64_t)(period.end - period.begin);
    header.interval_measure = &cpu;
    header.interval = (int64_t)profile->facts.interval;
    write_part(pprof, &header);
}

static void write_mapping(struct pprof *pprof, uint32_t id)
{
    const struct profile *profile = pprof->view->profile;
    const struct profile_module *module = &profile->modules.items[id];
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = pprof->used.modules.numbers[id] + 1;
    /* Spanning all of memory tells pprof that the addresses are already those of the file. */
    mapping.end_address = UINT64_MAX;
    mapping.path = profile_string_id(pprof, module->path);
    mapping.build_id = string_id(pprof, build_id_of(profile, module));
    /* Otherwise it would look for names itself, perhaps in another build. */
    mapping.has_functions = mapping.has_files = mapping.has_lines = true;
    mapping.has_inlined_calls = true;
    WRITE_ENTRY(pprof, mappings, &mapping);
}

/* The module of the program's own outermost frame with the most time, or NONE. */
static uint32_t find_program(const struct view *view)
{
    AUTO_FREE uint64_t *totals = view_total_times(view);
    uint32_t program = NONE;
    uint64_t most = 0;
    for (uint32_t i = 0; i < view->stacks.count; i++) {
        uint32_t module = view_function_of(view, view_leaf(view, i))->module;
        if (totals[i] > most && origin_of(view->profile, module) == ORIGIN_PROGRAM) {
            most = totals[i];
            program = module;
        }
    }
    return program;
}

/* pprof takes the first mapping for the program. */
static void write_mappings(struct pprof *pprof)
{
    uint32_t program = find_program(pprof->view);
    if (program != NONE)
        write_mapping(pprof, program);
    vector_for (id, &pprof->used.modules.ids)
        if (*id != program)
            write_mapping(pprof, *id);
}

/* A line's file is that of its function, so a function has an entry for each of its files. */
static uint64_t function_id(struct pprof *pprof, const struct view_frame *frame)
{
    uint32_t *id = map_slot(&pprof->function_ids, pair_key(frame->function, frame->file));
    if (*id != NONE)
        return *id;
    const struct view_function *function = view_function_of(pprof->view, frame);
    const char *name = pprof->names.items[pprof->used.functions.numbers[frame->function]];
    Pprof__Function entry = PPROF__FUNCTION__INIT;
    entry.id = *id = (uint32_t)pprof->function_ids.count;
    entry.name = string_id(pprof, name);
    /* Where the two are equal, pprof rewrites the name, and drops what is in brackets. */
    if (!equal(name, function->mangled_name))
        entry.mangled_name = string_id(pprof, function->mangled_name);
    entry.file = profile_string_id(pprof, pprof->view->profile->files.items[frame->file].path);
    entry.first_line = frame->file == function->file ? function->line : 0;
    WRITE_ENTRY(pprof, functions, &entry);
    return entry.id;
}

/* The stack that made the real call, past any inlined ones, or NONE. */
static uint32_t caller_of(const struct view *view, uint32_t stack)
{
    while (view_leaf(view, stack)->is_inlined && view->stacks.items[stack].parent != NONE)
        stack = view->stacks.items[stack].parent;
    return view->stacks.items[stack].parent;
}

static void write_location(struct pprof *pprof, uint32_t stack, uint64_t id)
{
    const struct view *view = pprof->view;
    AUTO_VECTOR VECTOR(Pprof__Line) lines = {};
    for (uint32_t at = stack, caller = caller_of(view, stack); at != caller;
         at = view->stacks.items[at].parent) {
        Pprof__Line line = PPROF__LINE__INIT;
        line.function = function_id(pprof, view_leaf(view, at));
        line.line = view_leaf(view, at)->line;
        vector_push(&lines, line);
    }
    AUTO_VECTOR VECTOR(Pprof__Line *) pointers = {};
    vector_for (line, &lines)
        vector_push(&pointers, line);

    const struct view_frame *leaf = view_leaf(view, stack);
    Pprof__Location location = PPROF__LOCATION__INIT;
    location.id = id;
    location.mapping = pprof->used.modules.numbers[view_function_of(view, leaf)->module] + 1;
    location.address = view->profile->locations.items[leaf->location].address;
    location.lines = pointers.items;
    location.n_lines = pointers.count;
    WRITE_ENTRY(pprof, locations, &location);
}

static uint64_t location_id(struct pprof *pprof, uint32_t stack)
{
    uint32_t number = pprof->used.frames.numbers[pprof->view->stacks.items[stack].frame];
    if (!pprof->frame_has_location[number])
        write_location(pprof, stack, number + 1);
    pprof->frame_has_location[number] = true;
    return number + 1;
}

static Pprof__Label label_of(struct pprof *pprof, const char *key, text_id text, uint32_t number)
{
    Pprof__Label label = PPROF__LABEL__INIT;
    label.key = string_id(pprof, key);
    label.text = profile_string_id(pprof, text);
    label.number = number;
    return label;
}

static void write_sample(struct pprof *pprof, const struct tally *tally)
{
    const struct profile *profile = pprof->view->profile;
    AUTO_VECTOR u64_vector locations = {};
    for (uint32_t at = tally->stack; at != NONE; at = caller_of(pprof->view, at))
        vector_push(&locations, location_id(pprof, at));

    const struct profile_thread *thread = &profile->threads.items[tally->thread];
    const struct profile_process *process = &profile->processes.items[thread->process];
    Pprof__Label thread_name = label_of(pprof, "thread", thread->name, 0);
    Pprof__Label process_name = label_of(pprof, "process", process->name, 0);
    Pprof__Label tid = label_of(pprof, "tid", 0, thread->tid);
    Pprof__Label pid = label_of(pprof, "pid", 0, process->pid);
    Pprof__Label *labels[] = {&thread_name, &process_name, &tid, &pid};
    int64_t values[] = {tally->samples, tally->time};

    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    sample.locations = locations.items;
    sample.n_locations = locations.count;
    sample.values = values;
    sample.n_values = COUNT_OF(values);
    sample.labels = labels;
    sample.n_labels = COUNT_OF(labels);
    WRITE_ENTRY(pprof, samples, &sample);
}

static void write_samples(struct pprof *pprof)
{
    const struct view *view = pprof->view;
    const struct profile *profile = view->profile;
    AUTO_VECTOR VECTOR(struct tally) tallies = {};
    vector_reserve(&tallies, pprof->used.threads.ids.count);
    CLEANUP(map_deinit) struct map places = {};
    for (size_t i = 0; i < profile->sample_nodes.count; i++) {
        uint32_t stack = view_sample_stack(view, i), thread = profile->sample_threads.items[i];
        if (stack == NONE)
            continue;
        uint32_t *place = map_slot(&places, pair_key(thread, stack));
        if (*place == NONE)
            *place = vector_push(&tallies, {thread, stack, 0, 0});
        struct tally *tally = &tallies.items[*place];
        tally->samples += i < profile->run.sample_count;
        tally->time += view_sample_weight(view, i);
    }
    vector_for (tally, &tallies)
        write_sample(pprof, tally);
}

struct error *export_pprof(struct output *output, const struct view *view)
{
    /* zlib, since libdeflate cannot compress a stream. */
    struct pprof pprof = {.view = view, .file = gzdopen(dup(fileno(output->file)), "wb3")};
    if (!pprof.file)
        return error_from_errno("cannot write the pprof profile");
    used_parts_init(&pprof.used, view);
    pprof.names = distinct_function_names(&pprof.used, view);
    pprof.frame_has_location = allocate(pprof.used.frames.ids.count, sizeof(bool));

    write_header(&pprof);
    write_mappings(&pprof);
    write_samples(&pprof);
    int status;
    gzerror(pprof.file, &status);
    struct error *error = gzclose(pprof.file) != Z_OK || status != Z_OK
                              ? error_from_errno("cannot write the pprof profile")
                              : nullptr;

    used_parts_deinit(&pprof.used);
    string_vector_deinit(&pprof.names);
    intern_table_deinit(&pprof.strings);
    map_deinit(&pprof.function_ids);
    free(pprof.frame_has_location);
    vector_deinit(&pprof.packed);
    return error;
}
