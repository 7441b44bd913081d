/*
 * The picture is whole without its script. Each frame is an <svg> of its own, which clips its
 * label, placed in percent of the width. Frames are in depth-first order.
 */
#include <inttypes.h>

#include "base/text.h"
#include "export/exports.h"
#include "query/call_tree.h"
#include "query/origin.h"
#include "report/format.h"

static const char flamegraph_style[] = {
#embed "flamegraph.css" suffix(, )
    0};
static const char flamegraph_script[] = {
#embed "flamegraph.js" suffix(, )
    0};

/* In pixels. */
#define HEADER_HEIGHT 84
#define ROW_HEIGHT 18
#define MARGIN 12

/* Frames narrower than one part in this many are merged; in a large tree, wider ones too. */
#define FINEST_PARTS 4096
#define COARSEST_PARTS 128
#define MOST_FRAMES 8000

#define NARROWEST_LABELLED_PERCENT 2
#define LONGEST_COMMAND 100

struct box {
    uint32_t node;         /* the first, if it stands for several */
    uint32_t merged_count; /* 0 for a frame of its own */
    uint64_t start, time;
};

struct boxes {
    struct box *items;
    size_t count, capacity;
};

struct picture {
    struct output *output;
    const struct view *view;
    const struct call_tree *tree;
};

static uint64_t least_time_shown(const struct call_tree *tree)
{
    for (uint64_t parts = FINEST_PARTS;; parts /= 2) {
        uint64_t least = tree->nodes.items[TREE_ROOT].total_time / parts;
        size_t shown = 0;
        vector_for (node, &tree->nodes)
            shown += node->total_time >= least;
        if (shown <= MOST_FRAMES || parts == COARSEST_PARTS)
            return least;
    }
}

static struct boxes lay_out(const struct call_tree *tree)
{
    const struct tree_node *nodes = tree->nodes.items;
    uint64_t least = least_time_shown(tree);
    struct boxes boxes = {};
    AUTO_VECTOR u64_vector next_starts = {}; /* by depth */
    vector_push(&next_starts, 0);
    for (uint32_t i = TREE_ROOT; i != NONE;) {
        struct box box = {i, 0, next_starts.items[nodes[i].depth], nodes[i].total_time};
        bool is_small = box.time < least;
        /* Siblings come widest first, so the rest are small too. */
        if (is_small && (nodes[i].next_sibling != NONE || nodes[i].first_child != NONE)) {
            for (box.merged_count = 1; nodes[i].next_sibling != NONE; box.merged_count++) {
                i = nodes[i].next_sibling;
                box.time += nodes[i].total_time;
            }
        }
        vector_push(&boxes, box);
        next_starts.count = nodes[i].depth;
        vector_push(&next_starts, box.start + box.time);
        vector_push(&next_starts, box.start);
        i = call_tree_next(tree, i, !is_small);
    }
    return boxes;
}

static const struct view_function *function_of(const struct picture *picture, const struct box *box)
{
    uint32_t function = picture->tree->nodes.items[box->node].function;
    return box->merged_count || function == NONE ? nullptr
                                                 : &picture->view->functions.items[function];
}

static const char *class_of(const struct picture *picture, const struct box *box)
{
    static const char *const by_origin[ORIGIN_COUNT] = {
        [ORIGIN_PROGRAM] = "program",
        [ORIGIN_SYSTEM] = "system",
        [ORIGIN_KERNEL] = "kernel",
        [ORIGIN_UNKNOWN] = "other",
    };
    const struct view_function *function = function_of(picture, box);
    if (function)
        return by_origin[origin_of(picture->view->profile, function->module)];
    return box->merged_count ? "merged" : "root";
}

static void add_name(const struct picture *picture, const struct box *box)
{
    struct buffer *out = &picture->output->pending;
    const struct view_function *function = function_of(picture, box);
    if (function)
        format_for_markup(out, function->label);
    else if (box->merged_count)
        buffer_format(out, "[%u small call%s]", box->merged_count, plural(box->merged_count));
    else
        buffer_text(out, box->time ? "all" : "no samples");
}

static struct value amount_of(const struct picture *picture, uint64_t time)
{
    return picture->view->profile->measure ? count_value(time) : time_value(time);
}

static void add_details(const struct picture *picture, const struct box *box)
{
    struct buffer *out = &picture->output->pending;
    const struct profile *profile = picture->view->profile;
    format_for_reading(out, amount_of(picture, box->time));
    buffer_text(out, " (");
    format_for_reading(out, percent_value(box->time, picture->view->total_time));
    buffer_text(out, ")");
    const struct view_function *function = function_of(picture, box);
    if (!function)
        return;
    buffer_text(out, ", self ");
    format_for_reading(out, amount_of(picture, picture->tree->nodes.items[box->node].self_time));
    buffer_text(out, ", in ");
    format_for_markup(out, profile_text(profile, profile->modules.items[function->module].name));
    if (!function->file)
        return;
    buffer_text(out, ", ");
    format_for_markup(out, profile_text(profile, profile->files.items[function->file].name));
    if (function->line)
        buffer_format(out, ":%u", function->line);
}

static void write_box(const struct picture *picture, const struct box *box)
{
    struct buffer *out = &picture->output->pending;
    uint64_t total = picture->view->total_time;
    uint32_t depth = picture->tree->nodes.items[box->node].depth;
    double width = total ? 100 * share_of(box->time, total) : 100;
    buffer_format(out,
                  "<svg class=\"%s\" x=\"%.3f%%\" y=\"%u\" width=\"%.3f%%\" height=\"%d\" "
                  "data-start=\"%" PRIu64 "\" data-time=\"%" PRIu64 "\"><title>",
                  class_of(picture, box), 100 * share_of(box->start, total), depth * ROW_HEIGHT,
                  width, ROW_HEIGHT - 1, box->start, box->time);
    add_name(picture, box);
    buffer_text(out, "\n");
    add_details(picture, box);
    buffer_text(out, "</title><rect width=\"100%\" height=\"100%\"/><text x=\"4\" y=\"13\">");
    if (width >= NARROWEST_LABELLED_PERCENT)
        add_name(picture, box);
    buffer_text(out, "</text></svg>");
    output_end_line(picture->output);
}

static void write_header(const struct picture *picture)
{
    struct buffer *out = &picture->output->pending;
    const struct view *view = picture->view;
    AUTO_BUFFER struct buffer command = {};
    format_short_name(&command, view->profile->facts.command, LONGEST_COMMAND);
    buffer_format(out, "<g id=\"header\"><rect class=\"paper\" width=\"100%%\" height=\"%d\"/>\n",
                  HEADER_HEIGHT);
    buffer_text(out, "<text id=\"heading\" x=\"1%\" y=\"24\">");
    format_for_markup(out, buffer_as_string(&command));
    buffer_text(out, "</text>\n<text id=\"legend\" x=\"1%\" y=\"48\">");
    format_for_reading(out, amount_of(picture, view->total_time));
    buffer_text(out, " of ");
    format_for_markup(out, view->profile->measure ?: "CPU time");
    if (view->total_time != view->unfiltered_time) {
        buffer_text(out, ", filtered from ");
        format_for_reading(out, amount_of(picture, view->unfiltered_time));
    }
    buffer_text(out, "<tspan class=\"program\" dx=\"24\">■</tspan> program"
                     "<tspan class=\"system\" dx=\"12\">■</tspan> system libraries"
                     "<tspan class=\"kernel\" dx=\"12\">■</tspan> kernel"
                     "<tspan class=\"other\" dx=\"12\">■</tspan> other</text>\n"
                     "<text id=\"details\" x=\"1%\" y=\"72\"/></g>\n");
}

struct error *export_flamegraph(struct output *output, const struct view *view)
{
    CLEANUP(call_tree_deinit) struct call_tree tree;
    call_tree_init(&tree, view);
    AUTO_VECTOR struct boxes boxes = lay_out(&tree);
    uint32_t deepest = 0;
    vector_for (box, &boxes)
        deepest = MAX(deepest, tree.nodes.items[box->node].depth);
    uint32_t height = (deepest + 1) * ROW_HEIGHT;

    struct picture picture = {output, view, &tree};
    struct buffer *out = &output->pending;
    buffer_format(out,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%u\">\n"
                  "<style><![CDATA[\n%s]]></style>\n"
                  "<rect class=\"paper\" width=\"100%%\" height=\"100%%\"/>\n"
                  "<svg id=\"frames\" x=\"1%%\" y=\"%d\" width=\"98%%\" height=\"%u\">\n",
                  HEADER_HEIGHT + height + MARGIN, flamegraph_style, HEADER_HEIGHT, height);
    vector_for (box, &boxes)
        write_box(&picture, box);
    buffer_text(out, "</svg>\n");
    write_header(&picture);
    buffer_format(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", flamegraph_script);
    return nullptr;
}
