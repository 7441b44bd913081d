#include "query/loop_places.h"

#include "query/result_code.h"

/* The stored frames at an address, outermost first; none if finalize did not resolve it. */
static u32_vector frames_at(const struct module_names *names, uint64_t address)
{
    const struct named_address *named = names_find(names, address - names->address_shift);
    size_t count = 0;
    uint32_t innermost = named ? named->frame : NONE;
    for (uint32_t id = innermost; id != NONE; id = names_frame(names, id)->host)
        count++;
    u32_vector frames = {};
    vector_extend(&frames, count);
    for (uint32_t id = innermost; id != NONE; id = names_frame(names, id)->host)
        frames.items[--count] = id;
    return frames;
}

/* What is known of a loop's place in the source. */
struct evidence {
    u32_vector branch; /* the frames of the backward branch that best stands for it */
    uint64_t branch_rank;
    /* By depth in `branch`: how many of its sites are in that same call, and one of them. */
    uint32_t *votes, *voters;
    uint32_t site_count, any_location;
    u32_vector exits; /* edges that leave it from its own blocks */
};

/* The loop statement is in the outermost function, and comes before its body. */
static void weigh_branch(const struct function_body *body, struct evidence *evidence,
                         uint64_t address)
{
    AUTO_VECTOR u32_vector frames = frames_at(body->names, address);
    if (!frames.count)
        return;
    uint32_t line = names_frame(body->names, vector_last(&frames))->line;
    uint64_t rank = pair_key(line ? (uint32_t)frames.count : NONE, line);
    if (evidence->branch.count && rank >= evidence->branch_rank)
        return;
    u32_vector worse = evidence->branch;
    evidence->branch = frames;
    evidence->branch_rank = rank;
    frames = worse;
}

static void weigh_edges(const struct function_body *body, struct evidence *evidence)
{
    vector_for (edge, &body->graph.edges) {
        uint32_t own = body->nest.loop_of_block[edge->from], loop = loop_of_edge(&body->nest, edge);
        if (own != loop)
            vector_push(&evidence[own].exits, (uint32_t)(edge - body->graph.edges.items));
        if (loop != NONE && edge->to <= edge->from)
            weigh_branch(body, &evidence[loop], block_last(&body->graph, edge->from)->address);
    }
}

static bool is_same_call(const struct module_names *names, uint32_t frame, uint32_t other)
{
    const struct named_frame *a = names_frame(names, frame), *b = names_frame(names, other);
    return a->function == b->function && a->host == b->host;
}

static void vote(const struct function_body *body, const struct site *site,
                 struct evidence *evidence)
{
    AUTO_VECTOR u32_vector frames = frames_at(body->names, site_address(body, site));
    for (uint32_t loop = body->nest.loop_of_block[site->block]; loop != NONE;
         loop = body->nest.loops.items[loop].parent) {
        struct evidence *own = &evidence[loop];
        if (!own->site_count++) {
            own->votes = allocate(own->branch.count, sizeof *own->votes);
            own->voters = allocate_indexes(own->branch.count);
            own->any_location = site->location;
        }
        for (size_t i = 0; i < frames.count && i < own->branch.count &&
                           is_same_call(body->names, frames.items[i], own->branch.items[i]);
             i++) {
            own->votes[i]++;
            own->voters[i] = site->location;
        }
    }
}

/* The line of the branch that takes the edge, if that is in the loop's file; else 0. */
static uint32_t line_of_edge(const struct function_body *body, const struct edge *edge,
                             const struct found_loop *loop)
{
    uint64_t address = block_last(&body->graph, edge->from)->address;
    const struct code_piece *piece = module_code_piece_at(body->code, address);
    const struct code_row *row = piece ? code_piece_row_at(piece, address) : nullptr;
    return row && is_path_of(body->profile, loop->file, interned(&body->code->files, row->file))
               ? row->line
               : 0;
}

/* In a rotated loop, the loop statement's own test is a branch that leaves it. */
static void move_to_earliest_exit(const struct function_body *body, const struct evidence *evidence,
                                  struct found_loop *loop)
{
    const struct profile_function *function = &body->profile->functions.items[loop->function];
    if (!function->line || function->file != loop->file)
        return;
    vector_for (way_out, &evidence->exits) {
        uint32_t line = line_of_edge(body, &body->graph.edges.items[*way_out], loop);
        if (line >= function->line && line < loop->line)
            loop->line = line;
    }
}

/*
 * Where a compiler copies a loop's test, the copies make cycles within each other. Unlike a real
 * inner loop on that line, the inner one's test ends them both.
 */
static bool repeats_parent(const struct function_body *body, const struct evidence *evidence,
                           uint32_t index, const struct found_loop *loop,
                           const struct found_loop *parent)
{
    if (!loop->line || loop->line != parent->line || loop->function != parent->function)
        return false;
    vector_for (way_out, &evidence->exits) {
        const struct edge *edge = &body->graph.edges.items[*way_out];
        if (loop_of_edge(&body->nest, edge) != body->nest.loops.items[index].parent &&
            line_of_edge(body, edge, loop) == loop->line)
            return true;
    }
    return false;
}

static uint32_t file_with_path(const struct profile *profile, const char *path, uint32_t likeliest)
{
    if (is_path_of(profile, likeliest, path))
        return likeliest;
    for (uint32_t i = 0; i < profile->files.count; i++)
        if (is_path_of(profile, i, path))
            return i;
    return 0;
}

/*
 * The branch may be in an inlined iterator. So the loop is in the innermost of the branch's calls
 * that also holds most of the loop's sampled addresses.
 */
static void place_loop(const struct function_body *body, const struct evidence *evidence,
                       bool folds_inlined, struct found_loop *loop)
{
    uint32_t depth = 0;
    while (!folds_inlined && depth + 1 < evidence->branch.count &&
           2 * evidence->votes[depth + 1] > evidence->site_count)
        depth++;
    uint32_t location = depth ? evidence->voters[depth] : evidence->any_location;
    loop->function = function_at_depth(body->profile, location, depth);
    loop->inline_depth = depth;
    if (!evidence->branch.count)
        return;
    const struct named_frame *frame = names_frame(body->names, evidence->branch.items[depth]);
    loop->line = frame->line;
    loop->file = file_with_path(body->profile, names_string(body->names, frame->file),
                                body->profile->functions.items[loop->function].file);
    move_to_earliest_exit(body, evidence, loop);
}

uint32_t *place_loops(const struct function_body *body, bool folds_inlined,
                      struct found_loops *found)
{
    size_t count = body->nest.loops.count;
    AUTO_FREE struct evidence *evidence = allocate(count, sizeof *evidence);
    weigh_edges(body, evidence);
    vector_for (site, &body->sites)
        if (site->block != NONE)
            vote(body, site, evidence);
    uint32_t *numbers = allocate_indexes(count);
    for (size_t i = count; i--;) {
        if (evidence[i].site_count) {
            const struct loop *own = &body->nest.loops.items[i];
            uint32_t first = body->graph.blocks.items[own->header].first;
            struct found_loop loop = {.start = body->graph.instructions.items[first].address,
                                      .parent = own->parent == NONE ? NONE : numbers[own->parent]};
            const struct found_loop *parent =
                loop.parent == NONE ? nullptr : &found->loops.items[loop.parent];
            loop.nesting = parent ? parent->nesting + 1 : 1;
            place_loop(body, &evidence[i], folds_inlined, &loop);
            numbers[i] = parent && repeats_parent(body, &evidence[i], (uint32_t)i, &loop, parent)
                             ? loop.parent
                             : vector_push(&found->loops, loop);
        }
        vector_deinit(&evidence[i].branch);
        vector_deinit(&evidence[i].exits);
        free(evidence[i].votes);
        free(evidence[i].voters);
    }
    return numbers;
}
