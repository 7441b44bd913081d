#include "collect/stacks.h"

#include "agent/wire.h"
#include "base/text.h"
#include "binary/go_functions.h"
#include "unwind/code.h"

#define MOST_FRAMES 131072
#define LIKELY_SIGNAL_FRAME (16 * KIB)
#define FETCH_DISTANCE 1024

void stack_tree_init(struct stack_tree *tree, struct recorder *recorder,
                     struct module_table *modules)
{
    *tree = (struct stack_tree){
        .recorder = recorder,
        .modules = modules,
        .era = 1,
        .kernel = module_table_add(modules, MODULE_KERNEL, "[kernel]"),
        .unknown = module_table_add(modules, MODULE_UNKNOWN, "[unknown]"),
    };
    for (size_t root = 0; root < FIRST_NODE; root++)
        vector_push(&tree->first_children, {NONE, NONE});
}

void stack_tree_deinit(struct stack_tree *tree)
{
    kernel_symbols_deinit(&tree->kernel_symbols);
    vector_deinit(&tree->unnamed_in_kernel);
    intern_table_deinit(&tree->rules);
    vector_deinit(&tree->locations);
    vector_deinit(&tree->first_children);
    map_deinit(&tree->other_children);
    vector_deinit(&tree->frames);
}

void stack_tree_forget(struct stack_tree *tree, bool is_thorough)
{
    tree->first_children.count = FIRST_NODE;
    vector_for (root, &tree->first_children)
        *root = (struct first_child){NONE, NONE};
    map_deinit(&tree->other_children);
    vector_for (location, &tree->locations)
        location->recorded_id = NONE;
    if (!is_thorough)
        return;
    tree->era++;
    tree->locations.count = 0;
    intern_table_deinit(&tree->rules);
    tree->rules = (struct intern_table){};
    vector_for (module, &tree->modules->all) {
        struct map *locations = &(*module)->locations;
        /* Generated code keeps its addresses, since their symbols may be yet to come. */
        if ((*module)->record.kind != MODULE_GENERATED)
            map_deinit(locations);
        for (size_t i = 0; i < locations->capacity; i++)
            locations->entries[i].value = NONE;
    }
}

enum code_role code_role_of(const struct module *module)
{
    static const struct {
        const char *start;
        enum code_role role;
    } names[] = {
        {AGENT_FILE_PREFIX, CODE_AGENT}, {"libgomp", CODE_OPENMP},    {"libomp.", CODE_OPENMP},
        {"libomp-", CODE_OPENMP},        {"libiomp5", CODE_OPENMP},   {"libc.so", CODE_SYSTEM},
        {"libc-2.", CODE_SYSTEM},        {"libpthread", CODE_SYSTEM}, {"ld-", CODE_SYSTEM}};
    const char *name = path_name(module->record.path);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (starts_with(name, names[i].start))
            return names[i].role;
    return module->record.kind == MODULE_KERNEL || module->record.kind == MODULE_VDSO
               ? CODE_SYSTEM
               : CODE_PROGRAM;
}

/*
 * Locations are numbered in the order of their first use in a node, outermost first, which lets
 * the recording leave most of those numbers out. Until then one has only its place in this table.
 */
static uint32_t location_of(struct stack_tree *tree, struct module *module, uint64_t address)
{
    uint32_t *location = map_slot(&module->locations, address);
    if (*location == NONE)
        *location = vector_push(&tree->locations, {.module = module,
                                                   .address = address,
                                                   .recorded_id = NONE,
                                                   .role = code_role_of(module)});
    return *location;
}

static uint32_t location_record_id(struct stack_tree *tree, uint32_t index)
{
    struct location *location = &tree->locations.items[index];
    if (location->recorded_id != NONE)
        return location->recorded_id;
    uint32_t module = module_record_id(tree->modules, location->module, tree->recorder);
    bool in_kernel = location->module == tree->kernel;
    location->recorded_id =
        recorder_add_location(tree->recorder, module, in_kernel ? 0 : location->address);
    if (in_kernel)
        vector_push(&tree->unnamed_in_kernel, index);
    return location->recorded_id;
}

static uint32_t child_of(struct stack_tree *tree, uint32_t parent, uint32_t location)
{
    struct first_child *first = &tree->first_children.items[parent];
    if (first->location == location)
        return first->node;
    uint32_t *slot = &first->node;
    if (first->location == NONE)
        first->location = location;
    else
        slot = map_slot(&tree->other_children, pair_key(parent, location));
    if (*slot != NONE)
        return *slot;
    *slot = recorder_add_node(tree->recorder, parent, location_record_id(tree, location));
    return vector_push(&tree->first_children, {NONE, NONE});
}

static void add_kernel_frames(struct stack_tree *tree, const struct capture *capture)
{
    bool named = !tree->names_kernel_late && kernel_symbols_poll(&tree->kernel_symbols);
    if (named && !tree->kernel_symbols.sorted.count) { /* they are hidden, so one frame will do */
        vector_push(&tree->frames, location_of(tree, tree->kernel, 0));
        return;
    }
    for (size_t i = 0; i < capture->kernel_frame_count; i++) {
        uint64_t address = capture->kernel_frames[i] - (i > 0);
        const struct kernel_symbol *symbol =
            named ? kernel_symbols_find(&tree->kernel_symbols, address) : nullptr;
        vector_push(&tree->frames,
                    location_of(tree, tree->kernel, symbol ? symbol->address : address));
    }
}

void stack_tree_name_kernel(struct stack_tree *tree, bool wait)
{
    struct kernel_symbols *symbols = &tree->kernel_symbols;
    if (wait && tree->names_kernel_late && tree->unnamed_in_kernel.count) {
        AUTO_VECTOR u64_vector addresses = {};
        vector_for (index, &tree->unnamed_in_kernel)
            vector_push(&addresses, tree->locations.items[*index].address);
        kernel_symbols_load_only(symbols, &addresses);
    } else {
        if (wait)
            kernel_symbols_wait(symbols);
        if (!symbols->ready)
            return;
    }
    vector_for (index, &tree->unnamed_in_kernel) {
        const struct location *location = &tree->locations.items[*index];
        const struct kernel_symbol *symbol = kernel_symbols_find(symbols, location->address);
        if (symbol)
            recorder_add_label(tree->recorder, location->recorded_id,
                               kernel_symbol_name(symbols, symbol));
    }
    tree->unnamed_in_kernel.count = 0;
}

static const struct unwind_rule *rule_at(struct stack_tree *tree, uint32_t index, bool is_return)
{
    struct location *location = &tree->locations.items[index];
    if (!location->rule)
        location->rule =
            rule_source_find(&location->module->rules, location->address, is_return, &tree->rules);
    return location->rule;
}

/* A return address that no table vouches for must follow a call, or return from a signal. */
static bool is_credible_caller(struct stack_tree *tree, uint32_t index)
{
    struct location *location = &tree->locations.items[index];
    const struct elf_file *file = location->module->file;
    if (!file || location->is_credible_caller)
        return true;
    uint32_t kind = rule_at(tree, index, true)->kind;
    location->is_credible_caller = kind == RULE_SIGNAL || kind == RULE_PLANTED ||
                                   kind == RULE_OUTERMOST || is_go_program(file) ||
                                   code_follows_call(file, location->address + 1);
    return location->is_credible_caller;
}

static bool is_from_table(uint32_t kind)
{
    return kind == RULE_TABLE || kind == RULE_SIGNAL;
}

/* A signal handler may have a stack of its own, and so has Go's runtime. */
static bool has_left_stack(const struct capture *capture, const struct module *module,
                           const struct unwind_rule *rule, bool is_return)
{
    bool is_go = rule->kind == RULE_FRAME_POINTER && module->file && is_go_program(module->file);
    uint64_t offset = capture->registers.values[is_go ? REGISTER_FP : REGISTER_SP] -
                      capture->stack.runtime_address;
    return (is_go || !is_return) && offset > capture->stack.bytes.size + LIKELY_SIGNAL_FRAME;
}

static enum stack_end end_of_failed_step(const struct capture *capture, uint32_t kind,
                                         enum step_outcome outcome)
{
    /* Without a table, a read outside the copy more likely means that the rule is wrong. */
    bool is_cut =
        outcome == STEP_BEYOND_COPY && (kind != RULE_FRAME_POINTER || capture->stack_is_full);
    if (is_cut)
        return capture->stack_is_full ? STACK_CUT_AT_SIZE : STACK_CUT_AT_GAP;
    return is_from_table(kind) ? STACK_BAD_FRAME : STACK_NO_RULE;
}

/* The copy is in another CPU's cache. Fetched frame by frame, each miss would wait for the last. */
static void fetch_ahead(const struct stack_copy *stack, uint64_t stack_pointer, size_t *fetched)
{
    size_t offset = stack_pointer - stack->runtime_address;
    size_t end = MIN(offset + FETCH_DISTANCE, stack->bytes.size);
    for (*fetched = MAX(*fetched, offset); *fetched < end; *fetched += CACHE_LINE)
        __builtin_prefetch(stack->bytes.data + *fetched);
}

/* The first new copy may only serve to find the CFA, which a realigned frame keeps near its FP. */
static enum step_outcome step(const struct unwind_rule *rule, struct capture *capture)
{
    if (capture->walk.was_made)
        return agent_walk_step(&capture->walk, rule, &capture->registers);
    const uint64_t *registers = capture->registers.values;
    enum step_outcome outcome = unwind_step(rule, &capture->stack, &capture->registers);
    for (int turn = 0; outcome == STEP_BEYOND_COPY && capture->copy_around && turn < 2; turn++) {
        int around = rule->kind == RULE_SIGNAL                   ? REGISTER_SP
                     : rule->moves[0].is_expression && turn == 0 ? REGISTER_FP
                                                                 : REGISTER_CFA;
        if (capture->copy_around(capture, registers[around]))
            outcome = unwind_step(rule, &capture->stack, &capture->registers);
    }
    return outcome;
}

static enum stack_end add_user_frames(struct stack_tree *tree, const struct address_space *space,
                                      const struct mapping *mapping, struct capture *capture)
{
    uint64_t *registers = capture->registers.values;
    uint32_t last_kind = RULE_SIGNAL; /* the first frame was interrupted too */
    size_t fetched = 0;
    while (tree->frames.count < MOST_FRAMES) {
        fetch_ahead(&capture->stack, registers[REGISTER_SP], &fetched);
        bool is_return = last_kind != RULE_SIGNAL;
        uint64_t runtime_address = registers[REGISTER_PC] - is_return;
        if (!mapping_holds(mapping, runtime_address) &&
            !(mapping = address_space_find(space, runtime_address)))
            return is_from_table(last_kind) ? STACK_BAD_FRAME : STACK_NO_RULE;
        uint64_t address = runtime_address - mapping->bias;
        uint32_t location = location_of(tree, mapping->module, address);
        if (!is_from_table(last_kind) && !is_credible_caller(tree, location))
            return STACK_NO_RULE;

        const struct unwind_rule *rule = rule_at(tree, location, is_return);
        if (capture->walk.rules && !capture->walk.was_made)
            agent_walk_teach(&capture->walk, mapping, address, rule);
        /* These return to the start of a function, and the byte before is another's. */
        if (is_return && (rule->kind == RULE_PLANTED || rule->kind == RULE_SIGNAL))
            location = location_of(tree, mapping->module, address + 1);
        else if (rule->kind == RULE_SIGNAL && capture->kernel_frame_count)
            location = location_of(tree, mapping->module, address - 1);
        if (tree->locations.items[location].role != CODE_AGENT ||
            (!is_return && !capture->is_agents_own)) {
            tree->innermost_sp = tree->innermost_sp ?: registers[REGISTER_SP];
            vector_push(&tree->frames, location);
        }

        if (rule->kind == RULE_UNKNOWN || mapping->module->record.unread || !capture->is_native)
            return STACK_NO_RULE;
        if (!rule->move_count || (rule->kind == RULE_AFTER_CLONE && !registers[REGISTER_RESULT]) ||
            (rule->kind == RULE_FRAME_POINTER && last_kind == RULE_FRAME_POINTER &&
             !registers[REGISTER_FP]))
            return STACK_WHOLE;
        enum step_outcome outcome = step(rule, capture);
        if (outcome != STEP_DONE && has_left_stack(capture, mapping->module, rule, is_return))
            return STACK_SWITCHED;
        if (outcome != STEP_DONE)
            return end_of_failed_step(capture, rule->kind, outcome);
        if (!registers[REGISTER_PC] &&
            (rule->kind == RULE_TABLE ||
             (rule->kind == RULE_FROM_CODE && FIRST_RETURN_IS_ZERO && !registers[REGISTER_FP])))
            return STACK_WHOLE;
        tree->has_switched |= rule->kind == RULE_SIGNAL;
        last_kind = rule->kind;
    }
    return STACK_BAD_FRAME;
}

enum stack_end stack_tree_unwind(struct stack_tree *tree, struct process *process,
                                 struct capture *capture)
{
    tree->frames.count = tree->innermost_sp = tree->depth = 0;
    tree->has_switched = false;
    if (capture->kernel_frame_count)
        add_kernel_frames(tree, capture);

    const struct mapping *mapping =
        capture->has_registers
            ? address_space_find(&process->space, capture->registers.values[REGISTER_PC])
            : nullptr;
    /* Between two programs, or after the last, the kernel's frames are the whole stack. */
    bool has_no_user_stack =
        tree->frames.count &&
        (!capture->has_registers || (process->in_exec && !capture->stack.bytes.size));
    enum stack_end end = STACK_WHOLE;
    if (mapping && !has_no_user_stack) {
        process->in_exec = false;
        end = add_user_frames(tree, &process->space, mapping, capture);
        tree->depth = subtract_or_zero(capture->registers.values[REGISTER_SP], tree->innermost_sp);
    } else if (!has_no_user_stack && !(tree->frames.count && process->in_exec)) {
        vector_push(&tree->frames, location_of(tree, tree->unknown, 0));
        end = STACK_NO_RULE;
    }

    return end;
}

static uint32_t location_of_call(struct stack_tree *tree, const struct process *process,
                                 uint64_t return_address)
{
    const struct mapping *mapping = address_space_find(&process->space, return_address - 1);
    return mapping ? location_of(tree, mapping->module, return_address - 1 - mapping->bias)
                   : location_of(tree, tree->unknown, 0);
}

enum stack_end stack_tree_unwind_place(struct stack_tree *tree, const struct process *process,
                                       uint64_t return_address)
{
    tree->frames.count = 0;
    vector_push(&tree->frames, location_of_call(tree, process, return_address));
    return STACK_CUT_AT_SIZE;
}

void stack_tree_add_departed_frame(struct stack_tree *tree, const struct process *process,
                                   uint64_t return_address, uint64_t sp, uint64_t fp)
{
    if (!sp || sp >= tree->innermost_sp)
        return;
    uint32_t location = location_of_call(tree, process, return_address);
    const struct unwind_rule *rule = rule_at(tree, location, true);
    const struct unwind_move *frame = rule->moves;
    if (!rule->move_count || frame->is_expression || frame->loads ||
        (frame->base != REGISTER_SP && frame->base != REGISTER_FP) ||
        (frame->base == REGISTER_SP ? sp : fp) + (uint64_t)frame->offset != tree->innermost_sp)
        return;
    vector_push(&tree->frames, 0);
    memmove(tree->frames.items + 1, tree->frames.items, (tree->frames.count - 1) * sizeof location);
    tree->frames.items[0] = location;
}

static uint32_t node_of(struct stack_tree *tree, uint32_t node, const u32_vector *frames)
{
    for (size_t i = frames->count; i--;)
        node = child_of(tree, node, frames->items[i]);
    return node;
}

uint32_t stack_tree_location(struct stack_tree *tree, struct module *module, uint64_t address)
{
    return location_of(tree, module, address);
}

uint32_t stack_tree_commit(struct stack_tree *tree, uint32_t parent)
{
    return node_of(tree, parent, &tree->frames);
}

void stack_tree_save(const struct stack_tree *tree, enum stack_end end, struct saved_stack *saved)
{
    saved->frames.count = 0;
    vector_append(&saved->frames, tree->frames.items, tree->frames.count);
    saved->end = end;
    saved->era = tree->era;
}

uint32_t stack_tree_restore(struct stack_tree *tree, const struct saved_stack *saved)
{
    return saved->era == tree->era ? node_of(tree, saved->end, &saved->frames) : NONE;
}

uint32_t stack_tree_place(struct stack_tree *tree, const struct process *process,
                          uint64_t return_address)
{
    return return_address
               ? child_of(tree, STACK_CUT_AT_SIZE, location_of_call(tree, process, return_address))
               : NONE;
}
