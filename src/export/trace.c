/*
 * The Trace Event format. Each sample becomes a stretch of its thread's time, as long as the CPU
 * time that it stands for, and a call lasts while adjoining stretches have it on their stacks.
 */
#include "base/clock.h"
#include "export/exports.h"
#include "export/json_stream.h"
#include "export/tracks.h"
#include "export/used_parts.h"
#include "query/call_tree.h"

/* As JSON. */
struct slice_texts {
    const char *name, *category;
};

struct trace {
    const struct view *view;
    struct json_stream stream;
    struct call_tree tree;
    struct slice_texts *texts; /* by function */
    struct arena strings;

    uint64_t pid, tid;
    uint32_t open_call; /* the innermost, as a node of the tree */
    uint64_t now;       /* in microseconds */
    u32_vector way;     /* the calls about to begin, innermost first */
};

static const char *keep_as_json(struct trace *trace, const char *text)
{
    AUTO_FREE char *literal = json_literal(json_string(text));
    return arena_string(&trace->strings, literal);
}

static void prepare_texts(struct trace *trace)
{
    const struct view *view = trace->view;
    const struct profile *profile = view->profile;
    CLEANUP(used_parts_deinit) struct used_parts used;
    used_parts_init(&used, view);
    CLEANUP(string_vector_deinit) string_vector names = distinct_function_names(&used, view);
    for (size_t i = 0; i < names.count; i++) {
        uint32_t id = used.functions.ids.items[i];
        text_id module = profile->modules.items[view->functions.items[id].module].name;
        trace->texts[id] = (struct slice_texts){keep_as_json(trace, names.items[i]),
                                                keep_as_json(trace, profile_text(profile, module))};
    }
}

static void open_event(struct trace *trace, const char *phase, struct slice_texts texts)
{
    struct json_stream *stream = &trace->stream;
    stream_open_object(stream, nullptr);
    stream_literal(stream, "ph", phase);
    stream_integer(stream, "pid", trace->pid);
    stream_integer(stream, "tid", trace->tid);
    stream_integer(stream, "ts", trace->now);
    stream_literal(stream, "name", texts.name);
    stream_literal(stream, "cat", texts.category);
}

static void write_name(struct trace *trace, const char *kind, const char *name)
{
    open_event(trace, "\"M\"", (struct slice_texts){kind, "\"__metadata\""});
    stream_value(&trace->stream, "args", json_pack("{ss}", "name", name));
    stream_close_object(&trace->stream);
}

/* Begin and end events nest by their order; complete events of one length are ambiguous. */
static void write_edge(struct trace *trace, const char *phase, uint32_t call)
{
    open_event(trace, phase, trace->texts[trace->tree.nodes.items[call].function]);
    stream_close_object(&trace->stream);
}

/* Gives the innermost open call that `call` is under, and lists the rest of the way to it. */
static uint32_t find_way(struct trace *trace, uint32_t call)
{
    const struct tree_node *nodes = trace->tree.nodes.items;
    for (uint32_t from = trace->open_call; from != call;) {
        if (nodes[from].depth >= nodes[call].depth) {
            from = nodes[from].parent;
        } else {
            vector_push(&trace->way, call);
            call = nodes[call].parent;
        }
    }
    return call;
}

/* Tells whether `function` was among the calls that ended. */
static bool return_to(struct trace *trace, uint32_t call, uint32_t function)
{
    const struct tree_node *nodes = trace->tree.nodes.items;
    bool has_ended = false;
    for (; trace->open_call != call; trace->open_call = nodes[trace->open_call].parent) {
        write_edge(trace, "\"E\"", trace->open_call);
        has_ended |= nodes[trace->open_call].function == function;
    }
    return has_ended;
}

static void spend_in(struct trace *trace, uint32_t call, uint64_t length)
{
    uint32_t shared = find_way(trace, call);
    uint32_t next =
        trace->way.count ? trace->tree.nodes.items[vector_last(&trace->way)].function : NONE;
    /*
     * Where a function ends and begins at one instant, speedscope takes the beginning first. So
     * the caller gets a microsecond between the two.
     */
    if (return_to(trace, shared, next) && length > 1) {
        trace->now++;
        length -= shared != TREE_ROOT;
    }
    while (trace->way.count)
        write_edge(trace, "\"B\"", trace->way.items[--trace->way.count]);
    trace->open_call = call;
    trace->now += length;
}

/* `cpu_time` is the sum so far: rounding that keeps the total exact. */
static void write_calls(struct trace *trace, const struct track *track, uint64_t *cpu_time)
{
    /* A timer is never quite punctual, and each gap would end every open call. */
    const struct profile *profile = trace->view->profile;
    uint64_t widest_closed_gap =
        (profile->measure ? MILLISECOND : profile->facts.interval) / MICROSECOND;
    vector_for (entry, &track->entries) {
        struct track_sample sample = track_sample(trace->view, *entry);
        uint64_t length = (*cpu_time + sample.weight) / MICROSECOND - *cpu_time / MICROSECOND;
        *cpu_time += sample.weight;
        /* An event has no length, so its sample is drawn back to the one before, if that is near.
         */
        if (profile->measure) {
            uint64_t gap = subtract_or_zero(sample.time / MICROSECOND, trace->now);
            length = gap && gap <= 2 * widest_closed_gap ? gap : 1;
        }
        if (!length)
            continue;
        uint64_t start = subtract_or_zero(sample.time / MICROSECOND, length);
        if (start > trace->now + widest_closed_gap) {
            return_to(trace, TREE_ROOT, NONE);
            trace->now = start;
        }
        spend_in(trace, trace->tree.node_of_stack[sample.stack], length);
    }
    return_to(trace, TREE_ROOT, NONE);
}

static void write_tracks(struct trace *trace)
{
    const struct profile *profile = trace->view->profile;
    CLEANUP(tracks_deinit) struct tracks tracks;
    tracks_init(&tracks, trace->view);
    CLEANUP(map_deinit) struct map named_processes = {};
    uint64_t cpu_time = 0;
    vector_for (track, &tracks) {
        trace->pid = track->pid;
        trace->tid = track->tid;
        trace->now = 0;
        uint32_t *named = map_slot(&named_processes, track->pid);
        if (*named == NONE)
            write_name(trace, "\"process_name\"", track->process_name);
        *named = track->thread->process;
        write_name(trace, "\"thread_name\"", profile_text(profile, track->thread->name));
        write_calls(trace, track, &cpu_time);
    }
}

struct error *export_trace(struct output *output, const struct view *view)
{
    const struct run_facts *facts = &view->profile->facts;
    AUTO_FREE struct slice_texts *texts = allocate(view->functions.count, sizeof *texts);
    struct trace trace = {
        .view = view, .stream.output = output, .texts = texts, .open_call = TREE_ROOT};
    call_tree_init(&trace.tree, view);
    prepare_texts(&trace);

    stream_open_object(&trace.stream, nullptr);
    stream_open_array(&trace.stream, "traceEvents");
    write_tracks(&trace);
    stream_close_array(&trace.stream);
    stream_value(&trace.stream, "otherData",
                 json_pack("{ss ss ss}", "version", "Dwell " DWELL_VERSION, "command",
                           facts->command, "host", facts->host));
    stream_close_object(&trace.stream);
    output_end_line(output);

    call_tree_deinit(&trace.tree);
    arena_deinit(&trace.strings);
    vector_deinit(&trace.way);
    return nullptr;
}
