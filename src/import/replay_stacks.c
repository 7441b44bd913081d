#include <sys/utsname.h>

#include "base/text.h"
#include "import/replay.h"

#define WORD sizeof(uint64_t)
#define USUAL_LONGEST_CHAIN 127u
#define FEWEST_BRANCH_REGISTERS 16

struct chain_parts {
    struct bytes kernel, user; /* addresses, innermost first */
};

static struct chain_parts split_chain(struct bytes chain, bool is_in_kernel)
{
    struct chain_parts parts = {};
    struct bytes *part = is_in_kernel ? &parts.kernel : &parts.user;
    for (struct cursor in = cursor_over(chain); cursor_remaining(&in);) {
        const uint8_t *place = in.at;
        uint64_t entry = cursor_u64(&in);
        if (entry >= PERF_CONTEXT_MAX)
            part = entry == PERF_CONTEXT_KERNEL ? &parts.kernel
                   : entry == PERF_CONTEXT_USER ? &parts.user
                                                : nullptr;
        else if (part && (!part->size || part->data + part->size == place))
            *part = (struct bytes){part->size ? part->data : place, part->size + WORD};
    }
    return parts;
}

static bool add_user_frame(struct stack_tree *tree, const struct process *process,
                           uint64_t runtime_address)
{
    const struct mapping *mapping = address_space_find(&process->space, runtime_address);
    if (mapping)
        vector_push(&tree->frames,
                    stack_tree_location(tree, mapping->module, runtime_address - mapping->bias));
    return mapping;
}

/* A walk by frame pointers goes astray in code that keeps none, and is followed no further. */
static enum stack_end add_return_addresses(struct stack_tree *tree, const struct process *process,
                                           struct cursor callers)
{
    for (uint64_t address; (address = cursor_u64(&callers));)
        if (!add_user_frame(tree, process, address - 1))
            return STACK_NO_RULE;
    return tree->frames.count > 1 ? STACK_WHOLE : STACK_NO_RULE;
}

/* The processor keeps the innermost calls, in 16 or 32 registers. */
static enum stack_end add_calls(struct stack_tree *tree, const struct process *process,
                                struct bytes branches)
{
    size_t count = 0;
    for (struct cursor in = cursor_over(branches); cursor_remaining(&in); count++) {
        if (!add_user_frame(tree, process, cursor_u64(&in)))
            return STACK_NO_RULE;
        cursor_take(&in, 2 * WORD);
    }
    return !count                            ? STACK_NO_RULE
           : count % FEWEST_BRANCH_REGISTERS ? STACK_WHOLE
                                             : STACK_CUT_AT_SIZE;
}

static bool has_calls(const struct perf_event_attr *layout)
{
    return layout->sample_type & PERF_SAMPLE_BRANCH_STACK &&
           layout->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}

bool layout_has_stacks(const struct perf_event_attr *layout)
{
    return layout->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER) ||
           has_calls(layout);
}

static bool can_unwind(const struct replay *replay)
{
    static struct utsname names;
    if (!*names.machine)
        uname(&names);
    return equal(replay->header->architecture ?: names.machine, names.machine);
}

/* `address` is that of the sample, or 0 if it is in the kernel. */
static enum stack_end add_user_frames(struct replay *replay, struct process *process,
                                      uint64_t address, const struct perf_event_attr *layout,
                                      const struct perf_sample *sample, struct bytes chain)
{
    struct stack_tree *tree = &replay->pipeline->stacks;
    struct cursor callers = cursor_over(chain);
    uint64_t innermost = cursor_u64(&callers);
    if (sample->register_abi && sample->stack_space.size && !chain.size && can_unwind(replay)) {
        struct capture capture = perf_sample_capture(layout, sample);
        uint64_t interrupted = capture.registers.values[REGISTER_PC];
        capture.kernel_frame_count = 0; /* that kernel may not be this one */
        if (address_space_find(&process->space, interrupted))
            return undo_skid(tree, process, stack_tree_unwind(tree, process, &capture), interrupted,
                             address ?: interrupted);
    }
    /* A thread of the kernel's has no more of a stack. */
    if (!address && !innermost)
        return layout_has_stacks(layout) && (!process->space.count || process->in_exec)
                   ? STACK_WHOLE
                   : STACK_NO_RULE;
    if (!add_user_frame(tree, process, address ?: innermost))
        return STACK_NO_RULE;
    process->in_exec = false;
    if (has_calls(layout))
        return add_calls(tree, process, sample->branches);
    enum stack_end end = add_return_addresses(tree, process, callers);
    bool is_full = sample->chain.size / WORD > (layout->sample_max_stack ?: USUAL_LONGEST_CHAIN);
    return end == STACK_WHOLE && is_full ? STACK_CUT_AT_SIZE : end;
}

static void add_kernel_frame(struct replay *replay, uint64_t runtime_address)
{
    struct stack_tree *tree = &replay->pipeline->stacks;
    uint32_t location =
        recorded_kernel_location(&replay->kernel, replay->is_from_here, tree, runtime_address);
    /* Without names, one frame will do for a run of them. */
    if (tree->locations.items[location].address || !tree->frames.count ||
        vector_last(&tree->frames) != location)
        vector_push(&tree->frames, location);
}

uint32_t replay_stack(struct replay *replay, struct process *process, uint16_t mode,
                      const struct perf_event_attr *layout, const struct perf_sample *sample)
{
    struct stack_tree *tree = &replay->pipeline->stacks;
    bool is_in_kernel = mode == PERF_RECORD_MISC_KERNEL;
    struct chain_parts parts = split_chain(sample->chain, is_in_kernel);
    tree->frames.count = 0;
    enum stack_end end = STACK_NO_RULE; /* in a hypervisor, or a guest */
    if (mode <= PERF_RECORD_MISC_USER)
        end = add_user_frames(replay, process, is_in_kernel ? 0 : sample->ip, layout, sample,
                              parts.user);
    if (!tree->frames.count && !is_in_kernel)
        vector_push(&tree->frames, stack_tree_location(tree, tree->unknown, 0));
    uint32_t node = stack_tree_commit(tree, end);
    if (!is_in_kernel)
        return node;

    tree->frames.count = 0;
    struct cursor callers = cursor_over(parts.kernel);
    uint64_t innermost = cursor_u64(&callers);
    add_kernel_frame(replay, sample->ip ?: innermost);
    for (uint64_t address; (address = cursor_u64(&callers));)
        add_kernel_frame(replay, address - 1);
    return stack_tree_commit(tree, node);
}
