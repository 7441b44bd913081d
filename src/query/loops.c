#include "query/loops.h"

#include "base/sort.h"
#include "code/final_calls.h"
#include "code/operations.h"
#include "profile/stored_names.h"
#include "query/loop_places.h"
#include "query/result_code.h"

struct module_facts {
    bool is_known, can_classify;
    const struct architecture *architecture; /* null if its code cannot be read */
    struct map final_targets;
};

struct finder {
    struct found_loops *found;
    const struct profile *profile;
    bool folds_inlined;
    string_vector *notices;
    struct stored_code code;
    struct stored_names names;
    struct intern_table said;
    struct module_facts *modules;
};

/* Keeps the error's message as a notice, once. */
static bool noticed(struct finder *finder, struct error *error)
{
    if (error && !intern_has(&finder->said, error->message)) {
        intern_string(&finder->said, error->message);
        vector_push(finder->notices, string_copy(error->message));
    }
    return failed(error);
}

static void assign_sites(struct finder *finder, const struct function_body *body,
                         const struct module_facts *module, const uint32_t *numbers)
{
    AUTO_BUFFER struct buffer operations = {};
    AUTO_FREE uint32_t *first_operation = allocate_indexes(body->graph.blocks.count);
    vector_for (site, &body->sites) {
        if (site->block == NONE)
            continue;
        struct location_loop *outcome = &finder->found->of_location[site->location];
        uint32_t loop = body->nest.loop_of_block[site->block];
        outcome->loop = loop == NONE ? NONE : numbers[loop];
        if (loop == NONE || !module->can_classify)
            continue;
        if (first_operation[site->block] == NONE) {
            first_operation[site->block] = (uint32_t)operations.count;
            sampled_operations(module->architecture, &body->graph, site->block, &operations);
        }
        uint32_t place = instructions_find(&body->graph.instructions, site_address(body, site)) -
                         body->graph.blocks.items[site->block].first;
        outcome->operation = operations.items[first_operation[site->block] + place];
    }
}

static const struct module_facts *facts_of(struct finder *finder, uint32_t index,
                                           const struct module_code *code)
{
    const struct profile_module *module = &finder->profile->modules.items[index];
    struct module_facts *facts = &finder->modules[index];
    /* The code of the kernel, or of no file, is never stored: that needs no notice. */
    if (!facts->is_known && (module->kind == MODULE_FILE || code->pieces.count) &&
        !noticed(finder, find_architecture(code, profile_text(finder->profile, module->name),
                                           &facts->architecture))) {
        facts->can_classify = !noticed(finder, facts->architecture->load_disassembler());
        find_final_targets(facts->architecture, code, &facts->final_targets);
    }
    facts->is_known = true;
    return facts;
}

static void search_function(struct finder *finder, struct site *sites, size_t count)
{
    const struct profile *profile = finder->profile;
    const struct profile_function *function = &profile->functions.items[sites->function];
    const struct module_code *code = code_of_module(&finder->code, profile, function->module);
    const struct module_facts *module = facts_of(finder, function->module, code);
    if (!module->architecture)
        return;
    struct function_body body = {profile, code, stored_names_for(&finder->names, code->key),
                                 .sites = {sites, count, count}};
    AUTO_VECTOR u64_vector addresses = {};
    vector_for (site, &body.sites)
        vector_push(&addresses, site_address(&body, site));
    AUTO_VECTOR piece_list pieces = pieces_holding(code, &addresses);
    struct instructions instructions = {};
    vector_for (piece, &pieces)
        instructions_add_piece(&instructions, module->architecture, *piece);
    mark_final_calls(&instructions, &module->final_targets);
    flow_graph_init(&body.graph, instructions, function->start);
    loop_nest_init(&body.nest, &body.graph);
    vector_for (site, &body.sites)
        site->block = flow_graph_block_at(&body.graph, site_address(&body, site));

    AUTO_FREE uint32_t *numbers = place_loops(&body, finder->folds_inlined, finder->found);
    assign_sites(finder, &body, module, numbers);
    loop_nest_deinit(&body.nest);
    flow_graph_deinit(&body.graph);
}

void found_loops_init(struct found_loops *found, const struct profile *profile, bool folds_inlined,
                      string_vector *notices)
{
    *found = (struct found_loops){
        .of_location = allocate(profile->locations.count, sizeof *found->of_location)};
    AUTO_FREE struct module_facts *modules = allocate(profile->modules.count, sizeof *modules);
    struct finder finder = {found, profile, folds_inlined, notices, .modules = modules};
    noticed(&finder, stored_code_load(&finder.code, profile->result));
    noticed(&finder, stored_names_load(&finder.names, profile->result));

    AUTO_VECTOR VECTOR(struct site) sites = {};
    for (uint32_t i = 0; i < profile->locations.count; i++) {
        found->of_location[i].loop = LOOPS_UNKNOWN;
        vector_push(&sites, {function_at_depth(profile, i, 0), i, NONE});
    }
    vector_sort_by_leading_key(&sites);
    for (size_t first = 0, end; first < sites.count; first = end) {
        end = vector_count_up_to(&sites, function, sites.items[first].function);
        search_function(&finder, sites.items + first, end - first);
    }
    for (size_t i = 0; i < profile->modules.count; i++)
        map_deinit(&modules[i].final_targets);
    stored_code_deinit(&finder.code);
    stored_names_deinit(&finder.names);
    intern_table_deinit(&finder.said);
}

void found_loops_deinit(struct found_loops *found)
{
    vector_deinit(&found->loops);
    free(found->of_location);
    found->of_location = nullptr;
}

struct vector_use vector_use_of(const struct found_loop *loop)
{
    struct vector_use use = {.time = loop->times[OPERATION_SCALAR]};
    uint64_t most = 0;
    for (unsigned i = OPERATION_VECTOR_64; i < OPERATION_COUNT; i++) {
        use.vector_time += loop->times[i];
        if (loop->times[i] > most)
            use.width = i == OPERATION_VECTOR_SCALABLE ? 0 : 64u << (i - OPERATION_VECTOR_64);
        most = MAX(most, loop->times[i]);
    }
    use.time += use.vector_time;
    return use;
}
