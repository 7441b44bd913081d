/* The Firefox Profiler's processed format: tables stored by column, shared by all threads. */
#include "base/clock.h"
#include "export/build_id.h"
#include "export/exports.h"
#include "export/json_stream.h"
#include "export/period.h"
#include "export/tracks.h"
#include "export/used_parts.h"
#include "query/origin.h"

/* The viewer upgrades older versions as it loads them. */
#define PROCESSED_VERSION 70
#define GECKO_VERSION 36
#define RESOURCE_TYPE_LIBRARY "1"

/* The function whose machine code a frame is in, and how many inlined calls lead from there. */
struct inlining {
    uint32_t host, depth;
};

struct firefox {
    const struct view *view;
    struct json_stream stream;
    struct used_parts used;
    /* The strings are the functions' labels, then the modules' names, then the files' paths. */
    size_t first_module_string, first_file_string;
};

/* Writes an array with `write(stream, null, value)` for each `item` of a vector. */
#define COLUMN(stream, key, item, vector, write, value)                                            \
    do {                                                                                           \
        stream_open_array(stream, key);                                                            \
        vector_for (item, vector)                                                                  \
            write(stream, nullptr, value);                                                         \
        stream_close_array(stream);                                                                \
    } while (0)

static void write_or_null(struct json_stream *stream, const char *key, uint32_t number)
{
    if (number == NONE)
        stream_literal(stream, key, "null");
    else
        stream_integer(stream, key, number);
}

/* The viewer keeps addresses in 32 signed bits. */
static void write_address(struct json_stream *stream, const char *key, uint64_t address)
{
    if (!address || address > INT32_MAX)
        stream_literal(stream, key, "-1");
    else
        stream_integer(stream, key, address);
}

static void write_constant_column(struct json_stream *stream, const char *key, size_t length,
                                  const char *literal)
{
    stream_open_array(stream, key);
    for (size_t i = 0; i < length; i++)
        stream_literal(stream, nullptr, literal);
    stream_close_array(stream);
}

static void write_counting_column(struct json_stream *stream, const char *key, size_t length,
                                  size_t first)
{
    stream_open_array(stream, key);
    for (size_t i = 0; i < length; i++)
        stream_integer(stream, nullptr, first + i);
    stream_close_array(stream);
}

static void open_table(struct json_stream *stream, const char *key, size_t length)
{
    stream_open_object(stream, key);
    stream_integer(stream, "length", length);
}

static void write_categories(struct json_stream *stream)
{
    /* The viewer needs a grey one. */
    static const struct {
        const char *name, *colour;
    } categories[ORIGIN_COUNT] = {
        [ORIGIN_PROGRAM] = {"Program", "yellow"},
        [ORIGIN_SYSTEM] = {"System libraries", "blue"},
        [ORIGIN_KERNEL] = {"Kernel", "purple"},
        [ORIGIN_UNKNOWN] = {"Other", "grey"},
    };
    stream_open_array(stream, "categories");
    for (size_t i = 0; i < ORIGIN_COUNT; i++)
        stream_value(stream, nullptr,
                     json_pack("{ss ss s[s]}", "name", categories[i].name, "color",
                               categories[i].colour, "subcategories", "Other"));
    stream_close_array(stream);
}

static void write_meta(struct json_stream *stream, const struct view *view)
{
    const struct run_facts *facts = &view->profile->facts;
    stream_open_object(stream, "meta");
    stream_integer(stream, "version", GECKO_VERSION);
    stream_integer(stream, "preprocessedProfileVersion", PROCESSED_VERSION);
    stream_milliseconds(stream, "interval", view->profile->measure ? MILLISECOND : facts->interval);
    stream_milliseconds(stream, "startTime", facts->start_date);
    stream_milliseconds(stream, "profilingStartTime", period_shown(view).begin);
    stream_milliseconds(stream, "profilingEndTime", period_shown(view).end);
    stream_value(stream, "product", json_string(facts->command));
    stream_value(stream, "importedFrom", json_string("Dwell " DWELL_VERSION));
    stream_value(stream, "oscpu", json_string(facts->system));
    stream_value(stream, "CPUName", json_string(facts->cpu_name));
    stream_integer(stream, "logicalCPUs", facts->cpu_count);
    stream_integer(stream, "processType", 0);
    stream_integer(stream, "stackwalk", 1);
    stream_literal(stream, "symbolicated", "true");
    stream_literal(stream, "symbolicationNotSupported", "true");
    stream_literal(stream, "usesOnlyOneStackType", "true");
    stream_literal(stream, "sourceCodeIsNotOnSearchfox", "true");
    stream_literal(stream, "markerSchema", "[]");
    stream_value(stream, "sampleUnits",
                 json_pack("{ss ss ss}", "time", "ms", "eventDelay", "ms", "threadCPUDelta", "ns"));
    write_categories(stream);
    stream_close_object(stream);
}

static json_t *library_of(const struct profile *profile, const struct profile_module *module)
{
    const char *name = profile_text(profile, module->name);
    const char *path = profile_text(profile, module->path);
    const char *build_id = build_id_of(profile, module);
    return json_pack("{ss ss ss ss ss ss ss?}", "arch", profile->facts.architecture, "name", name,
                     "path", path, "debugName", name, "debugPath", path, "breakpadId", "", "codeId",
                     *build_id ? build_id : nullptr);
}

static void write_strings(struct firefox *firefox)
{
    const struct profile *profile = firefox->view->profile;
    struct json_stream *stream = &firefox->stream;
    stream_open_array(stream, "stringArray");
    vector_for (id, &firefox->used.functions.ids)
        stream_value(stream, nullptr, json_string(firefox->view->functions.items[*id].label));
    vector_for (id, &firefox->used.modules.ids)
        stream_value(stream, nullptr,
                     json_string(profile_text(profile, profile->modules.items[*id].name)));
    vector_for (id, &firefox->used.files.ids)
        stream_value(stream, nullptr,
                     json_string(profile_text(profile, profile->files.items[*id].path)));
    stream_close_array(stream);
}

static void write_resources(struct firefox *firefox)
{
    struct json_stream *stream = &firefox->stream;
    size_t length = firefox->used.modules.ids.count;
    open_table(stream, "resourceTable", length);
    write_counting_column(stream, "name", length, firefox->first_module_string);
    write_constant_column(stream, "host", length, "null");
    write_constant_column(stream, "type", length, RESOURCE_TYPE_LIBRARY);
    stream_close_object(stream);
}

static void write_sources(struct firefox *firefox)
{
    struct json_stream *stream = &firefox->stream;
    size_t length = firefox->used.files.ids.count;
    open_table(stream, "sources", length);
    write_counting_column(stream, "filename", length, firefox->first_file_string);
    write_constant_column(stream, "id", length, "null");
    write_constant_column(stream, "startLine", length, "1");
    write_constant_column(stream, "startColumn", length, "1");
    write_constant_column(stream, "sourceMapURL", length, "null");
    write_constant_column(stream, "content", length, "null");
    stream_close_object(stream);
    stream_value(stream, "sourceLocationTable",
                 json_pack("{si s[] s[] s[]}", "length", 0, "source", "line", "column"));
}

/* Each function is also the native symbol of the same number. */
static void write_functions(struct firefox *firefox)
{
    struct json_stream *stream = &firefox->stream;
    const struct used_parts *used = &firefox->used;
    const struct view_function *functions = firefox->view->functions.items;
    const u32_vector *ids = &used->functions.ids;
    open_table(stream, "funcTable", ids->count);
    write_counting_column(stream, "name", ids->count, 0);
    COLUMN(stream, "resource", id, ids, stream_integer,
           used->modules.numbers[functions[*id].module]);
    COLUMN(stream, "source", id, ids, write_or_null, used->files.numbers[functions[*id].file]);
    COLUMN(stream, "lineNumber", id, ids, write_or_null, functions[*id].line ?: NONE);
    write_constant_column(stream, "columnNumber", ids->count, "null");
    write_constant_column(stream, "originalLocation", ids->count, "null");
    write_constant_column(stream, "isJS", ids->count, "false");
    write_constant_column(stream, "relevantForJS", ids->count, "false");
    stream_close_object(stream);

    open_table(stream, "nativeSymbols", ids->count);
    write_counting_column(stream, "name", ids->count, 0);
    COLUMN(stream, "libIndex", id, ids, stream_integer,
           used->modules.numbers[functions[*id].module]);
    COLUMN(stream, "address", id, ids, write_address, functions[*id].start);
    write_constant_column(stream, "functionSize", ids->count, "null");
    stream_close_object(stream);
}

/* By frame. The caller frees it. */
static struct inlining *find_inlining(const struct firefox *firefox)
{
    const struct view *view = firefox->view;
    struct inlining *by_frame = allocate(view->frames.count, sizeof *by_frame);
    vector_for (id, &firefox->used.stacks.ids) {
        struct view_stack stack = view->stacks.items[*id];
        const struct view_frame *frame = &view->frames.items[stack.frame];
        struct inlining inlining = {frame->function, 0};
        if (frame->is_inlined && stack.parent != NONE) {
            inlining = by_frame[view->stacks.items[stack.parent].frame];
            inlining.depth = MIN(inlining.depth + 1, UINT8_MAX);
        }
        by_frame[stack.frame] = inlining;
    }
    return by_frame;
}

/* The viewer takes every line of a function to be in the function's own file. */
static uint32_t line_of(const struct view *view, const struct view_frame *frame)
{
    return frame->line && frame->file == view_function_of(view, frame)->file ? frame->line : NONE;
}

static void write_frames(struct firefox *firefox)
{
    struct json_stream *stream = &firefox->stream;
    const struct view *view = firefox->view;
    const struct used_parts *used = &firefox->used;
    const struct view_frame *frames = view->frames.items;
    const u32_vector *ids = &used->frames.ids;
    AUTO_FREE struct inlining *inlining = find_inlining(firefox);
    open_table(stream, "frameTable", ids->count);
    COLUMN(stream, "func", id, ids, stream_integer, used->functions.numbers[frames[*id].function]);
    COLUMN(stream, "lib", id, ids, stream_integer,
           used->modules.numbers[view_function_of(view, &frames[*id])->module]);
    COLUMN(stream, "category", id, ids, stream_integer,
           origin_of(view->profile, view_function_of(view, &frames[*id])->module));
    COLUMN(stream, "address", id, ids, write_address,
           view->profile->locations.items[frames[*id].location].address);
    COLUMN(stream, "line", id, ids, write_or_null, line_of(view, &frames[*id]));
    COLUMN(stream, "inlineDepth", id, ids, stream_integer, inlining[*id].depth);
    COLUMN(stream, "nativeSymbol", id, ids, stream_integer,
           used->functions.numbers[inlining[*id].host]);
    write_constant_column(stream, "subcategory", ids->count, "0");
    write_constant_column(stream, "innerWindowID", ids->count, "null");
    write_constant_column(stream, "column", ids->count, "null");
    write_constant_column(stream, "originalLocation", ids->count, "null");
    stream_close_object(stream);
}

static void write_stacks(struct firefox *firefox)
{
    struct json_stream *stream = &firefox->stream;
    const struct view_stack *stacks = firefox->view->stacks.items;
    const u32_vector *ids = &firefox->used.stacks.ids;
    const uint32_t *numbers = firefox->used.stacks.numbers;
    open_table(stream, "stackTable", ids->count);
    COLUMN(stream, "frame", id, ids, stream_integer,
           firefox->used.frames.numbers[stacks[*id].frame]);
    COLUMN(stream, "prefixOffset", id, ids, stream_integer,
           stacks[*id].parent == NONE ? 0 : numbers[*id] - numbers[stacks[*id].parent]);
    stream_close_object(stream);
}

/* The weights make the call tree show CPU time; the CPU deltas shape the activity graph. */
static void write_samples(struct firefox *firefox, const u64_vector *entries)
{
    struct json_stream *stream = &firefox->stream;
    const struct view *view = firefox->view;
    bool has_time = !view->profile->measure;
    open_table(stream, "samples", entries->count);
    stream_value(stream, "weightType", json_string(has_time ? "tracing-ms" : "samples"));
    COLUMN(stream, "stack", entry, entries, stream_integer,
           firefox->used.stacks.numbers[track_sample(view, *entry).stack]);
    COLUMN(stream, "time", entry, entries, stream_milliseconds, track_sample(view, *entry).time);
    if (has_time)
        COLUMN(stream, "weight", entry, entries, stream_milliseconds,
               track_sample(view, *entry).weight);
    COLUMN(stream, has_time ? "threadCPUDelta" : "weight", entry, entries, stream_integer,
           track_sample(view, *entry).weight);
    stream_close_object(stream);
}

static void write_thread(struct firefox *firefox, const struct track *track)
{
    struct json_stream *stream = &firefox->stream;
    const struct profile *profile = firefox->view->profile;
    stream_open_object(stream, nullptr);
    stream_value(stream, "name", json_string(profile_text(profile, track->thread->name)));
    stream_integer(stream, "tid", track->tid);
    stream_literal(stream, "isMainThread", track->tid == track->pid ? "true" : "false");
    stream_value(stream, "processName", json_string(track->process_name));
    stream_value(stream, "pid", json_sprintf("%llu", (unsigned long long)track->pid));
    stream_value(stream, "processType", json_string("default"));
    stream_integer(stream, "processStartupTime", 0);
    stream_literal(stream, "processShutdownTime", "null");
    stream_integer(stream, "registerTime", 0);
    stream_literal(stream, "unregisterTime", "null");
    stream_literal(stream, "pausedRanges", "[]");
    stream_value(stream, "markers",
                 json_pack("{si s[] s[] s[] s[] s[] s[]}", "length", 0, "data", "name", "startTime",
                           "endTime", "phase", "category"));
    write_samples(firefox, &track->entries);
    stream_close_object(stream);
}

static void write_threads(struct firefox *firefox)
{
    CLEANUP(tracks_deinit) struct tracks tracks;
    tracks_init(&tracks, firefox->view);
    /* The viewer refuses a profile without threads. */
    if (!tracks.count)
        vector_push(&tracks, {.thread = firefox->view->profile->threads.items});
    stream_open_array(&firefox->stream, "threads");
    vector_for (track, &tracks)
        write_thread(firefox, track);
    stream_close_array(&firefox->stream);
}

struct error *export_firefox(struct output *output, const struct view *view)
{
    const struct profile *profile = view->profile;
    struct firefox firefox = {.view = view, .stream.output = output};
    used_parts_init(&firefox.used, view);
    firefox.first_module_string = firefox.used.functions.ids.count;
    firefox.first_file_string = firefox.first_module_string + firefox.used.modules.ids.count;

    struct json_stream *stream = &firefox.stream;
    stream_open_object(stream, nullptr);
    write_meta(stream, view);
    COLUMN(stream, "libs", id, &firefox.used.modules.ids, stream_value,
           library_of(profile, &profile->modules.items[*id]));
    stream_open_object(stream, "shared");
    write_strings(&firefox);
    write_resources(&firefox);
    write_sources(&firefox);
    write_functions(&firefox);
    write_frames(&firefox);
    write_stacks(&firefox);
    stream_close_object(stream);
    write_threads(&firefox);
    stream_close_object(stream);
    output_end_line(output);
    used_parts_deinit(&firefox.used);
    return nullptr;
}
