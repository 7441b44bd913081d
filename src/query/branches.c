#include "query/branches.h"

static uint32_t caller_slot(const struct view *view, size_t stack)
{
    return MIN(view->stacks.items[stack].parent, (uint32_t)view->stacks.count);
}

void stack_index_init(struct stack_index *index, const struct view *view, const uint32_t *numbers)
{
    size_t count = view->stacks.count;
    *index = (struct stack_index){
        .view = view,
        .function_of_stack = allocate(count, sizeof(uint32_t)),
        .first_callee = allocate(count + 2, sizeof(uint32_t)),
        .callees = allocate(count, sizeof(uint32_t)),
        .total_times = view_total_times(view),
        .scratch = allocate(count, sizeof(uint32_t)),
    };
    for (uint32_t i = 0; i < count; i++) {
        uint32_t function = view_leaf(view, i)->function;
        index->function_of_stack[i] = numbers ? numbers[function] : function;
        index->first_callee[caller_slot(view, i)]++;
    }
    for (size_t i = 1; i < count + 2; i++)
        index->first_callee[i] += index->first_callee[i - 1];
    for (size_t i = count; i--;)
        index->callees[--index->first_callee[caller_slot(view, i)]] = (uint32_t)i;
}

void stack_index_update(struct stack_index *index)
{
    free(index->total_times);
    index->total_times = view_total_times(index->view);
}

void stack_index_deinit(struct stack_index *index)
{
    free(index->function_of_stack);
    free(index->first_callee);
    free(index->callees);
    free(index->total_times);
    free(index->scratch);
    *index = (struct stack_index){0};
}

/* The stacks whose last function is marked, and no other. */
static u32_vector outermost_calls(const struct stack_index *index, const bool *is_marked)
{
    const struct view *view = index->view;
    AUTO_FREE bool *is_under = allocate(view->stacks.count + 1, sizeof *is_under);
    u32_vector stacks = {0};
    for (uint32_t i = 0; i < view->stacks.count; i++) {
        bool above = is_under[caller_slot(view, i)];
        is_under[i] = above | is_marked[index->function_of_stack[i]];
        if (is_under[i] != above && index->total_times[i])
            vector_push(&stacks, i);
    }
    return stacks;
}

uint64_t time_under(const struct stack_index *index, const bool *is_marked)
{
    AUTO_VECTOR u32_vector stacks = outermost_calls(index, is_marked);
    uint64_t time = 0;
    vector_for (stack, &stacks)
        time += index->total_times[*stack];
    return time;
}

struct function_time *sum_functions(const struct stack_index *index, size_t function_count)
{
    struct function_time *times = allocate(function_count, sizeof *times);
    AUTO_FREE uint32_t *calls_above = allocate(function_count, sizeof *calls_above);
    struct visit {
        uint32_t function, next, end;
    };
    AUTO_VECTOR VECTOR(struct visit) callers = {0};
    const uint32_t *roots = &index->first_callee[index->view->stacks.count];
    for (struct visit at = {NONE, roots[0], roots[1]}; at.next < at.end || callers.count;) {
        if (at.next == at.end) {
            calls_above[at.function]--;
            at = callers.items[--callers.count];
            continue;
        }
        uint32_t stack = index->callees[at.next++], function = index->function_of_stack[stack];
        uint64_t total = index->total_times[stack], self = index->view->self_times[stack];
        times[function].self += self;
        times[function].total += calls_above[function] ? 0 : total;
        if (total == self)
            continue;
        calls_above[function]++;
        vector_push(&callers, at);
        at = (struct visit){function, index->first_callee[stack], index->first_callee[stack + 1]};
    }
    return times;
}

/* A branch's time is spread over stacks. The stack NONE stands for a whole view. */
struct member {
    uint32_t stack, side;
    uint64_t time;
};
typedef VECTOR(struct member) member_list;

struct shoot {
    struct branch branch;
    member_list members;
};
typedef VECTOR(struct shoot) shoot_list;

struct growth {
    const struct stack_index *indexes;
    const struct branch_request *request;
    uint32_t *child_of_function; /* NONE between uses */
    shoot_list children;
};

static void add_member(const struct growth *growth, struct shoot *shoot, struct member member)
{
    const struct stack_index *index = &growth->indexes[member.side];
    shoot->branch.times[member.side] += member.time;
    if (!growth->request->goes_to_callers) {
        shoot->branch.self_times[member.side] += index->view->self_times[member.stack];
        vector_push(&shoot->members, member);
        return;
    }
    if (index->view->stacks.items[member.stack].parent == NONE)
        shoot->branch.self_times[member.side] += member.time;
    /* Stacks meet in their callers. What `scratch` says is checked, so it is never cleared. */
    uint32_t *place = &index->scratch[member.stack];
    struct member *same = *place < shoot->members.count ? &shoot->members.items[*place] : NULL;
    if (same && same->stack == member.stack && same->side == member.side)
        same->time += member.time;
    else
        *place = vector_push(&shoot->members, member);
}

/* With `only` other than NONE, no other function gets a child. */
static void add_to_child(struct growth *growth, struct member member, uint32_t only)
{
    uint32_t function = growth->indexes[member.side].function_of_stack[member.stack];
    if (!member.time || (only != NONE && function != only))
        return;
    uint32_t *child = &growth->child_of_function[function];
    if (*child == NONE)
        *child = vector_push(&growth->children, {.branch.function = function});
    add_member(growth, &growth->children.items[*child], member);
}

static uint64_t size_of(const struct branch *branch)
{
    return branch->times[0] + branch->times[1];
}

static int by_most_time(const void *a, const void *b)
{
    const struct branch *left = a, *right = b;
    return COMPARE(size_of(right), size_of(left)) ?: COMPARE(left->function, right->function);
}

/* Moves the shoot's members on, into `children`. */
static void split(struct growth *growth, struct shoot *shoot, uint32_t only)
{
    growth->children.count = 0;
    vector_for (member, &shoot->members) {
        const struct stack_index *index = &growth->indexes[member->side];
        const struct view *view = index->view;
        if (!growth->request->goes_to_callers) {
            size_t slot = MIN(member->stack, view->stacks.count);
            for (uint32_t i = index->first_callee[slot]; i < index->first_callee[slot + 1]; i++) {
                uint32_t callee = index->callees[i];
                add_to_child(growth,
                             (struct member){callee, member->side, index->total_times[callee]},
                             only);
            }
        } else if (member->stack == NONE) {
            for (uint32_t i = 0; i < view->stacks.count; i++)
                add_to_child(growth, (struct member){i, member->side, view->self_times[i]}, only);
        } else if (view->stacks.items[member->stack].parent != NONE) {
            struct member caller = *member;
            caller.stack = view->stacks.items[member->stack].parent;
            add_to_child(growth, caller, only);
        }
    }
    vector_deinit(&shoot->members);
    vector_for (child, &growth->children)
        growth->child_of_function[child->branch.function] = NONE;
    vector_sort(&growth->children, by_most_time);
}

static void follow(struct growth *growth, struct shoot *shoot, uint32_t function)
{
    split(growth, shoot, function);
    *shoot = growth->children.count ? *growth->children.items
                                    : (struct shoot){.branch.function = function};
}

static struct shoot find_start(struct growth *growth, size_t view_count, size_t function_count)
{
    const struct branch_request *request = growth->request;
    struct shoot shoot = {.branch.function = request->function};
    bool is_whole = request->function == NONE || request->takes_self_time;
    for (uint32_t side = 0; side < view_count; side++) {
        const struct stack_index *index = &growth->indexes[side];
        if (is_whole) {
            shoot.branch.times[side] = index->view->total_time;
            vector_push(&shoot.members, {NONE, side, 0});
            continue;
        }
        AUTO_FREE bool *is_marked = allocate(function_count, sizeof *is_marked);
        is_marked[request->function] = true;
        AUTO_VECTOR u32_vector calls = outermost_calls(index, is_marked);
        vector_for (call, &calls)
            add_member(growth, &shoot, (struct member){*call, side, index->total_times[*call]});
    }
    if (is_whole && request->function != NONE)
        follow(growth, &shoot, request->function);
    vector_for (function, &request->path)
        follow(growth, &shoot, *function);
    shoot.branch.parent = NONE;
    return shoot;
}

struct branches grow_branches(const struct stack_index *indexes, size_t view_count,
                              size_t function_count, const struct branch_request *request)
{
    AUTO_FREE uint32_t *child_of_function = allocate_indexes(function_count);
    struct growth growth = {indexes, request, child_of_function, {0}};
    AUTO_VECTOR shoot_list shoots = {0};
    vector_push(&shoots, find_start(&growth, view_count, function_count));
    double whole = (double)size_of(&shoots.items->branch);
    struct branches branches = {0};
    for (uint32_t i = 0; i < shoots.count; i++) {
        struct shoot shoot = shoots.items[i];
        shoot.branch.is_open =
            !i || (shoots.count < request->most_branches &&
                   (double)size_of(&shoot.branch) >= request->least_opened * whole);
        vector_push(&branches, shoot.branch);
        if (!shoot.branch.is_open) {
            vector_deinit(&shoot.members);
            continue;
        }
        split(&growth, &shoot, NONE);
        vector_for (child, &growth.children) {
            child->branch.parent = i;
            if ((size_t)(child - growth.children.items) < request->most_children &&
                (double)size_of(&child->branch) >= request->least_shown * whole)
                vector_push(&shoots, *child);
            else
                vector_deinit(&child->members);
        }
    }
    vector_deinit(&growth.children);
    return branches;
}
