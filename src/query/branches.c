#include "query/branches.h"

void stack_index_init(struct stack_index *index, const struct view *view, const uint32_t *numbers)
{
    uint32_t count = (uint32_t)view->stacks.count;
    *index = (struct stack_index){
        .view = view,
        .count = count,
        .stacks = allocate(count, sizeof *index->stacks),
        .own_numbers = allocate(count, sizeof(uint32_t)),
        .time_before = allocate(count + 1, sizeof(uint64_t)),

    };
    /* The last is for the roots. `next` is first the number below, then the next free place. */
    AUTO_FREE struct {
        uint32_t place, next;
    } *slots = allocate(count + 1, sizeof *slots);
    for (size_t i = count; i--;)
        slots[MIN(view->stacks.items[i].parent, count)].next += slots[i].next + 1;
    slots[count].place = NONE;
    slots[count].next = 0;
    for (uint32_t i = 0; i < count; i++) {
        auto caller = &slots[MIN(view->stacks.items[i].parent, count)];
        uint32_t place = caller->next, function = view_leaf(view, i)->function;
        caller->next += slots[i].next + 1;
        index->stacks[place] = (struct ordered_stack){numbers ? numbers[function] : function,
                                                      caller->place, caller->next};
        index->own_numbers[place] = i;
        slots[i].place = place;
        slots[i].next = place + 1;
    }
    stack_index_update(index);
}

void stack_index_update(struct stack_index *index)
{
    const uint64_t *self_times = index->view->self_times;
    uint64_t time = 0;
    for (size_t i = 0; i < index->count; i++)
        index->time_before[i + 1] = time += self_times[index->own_numbers[i]];
}

void stack_index_deinit(struct stack_index *index)
{
    free(index->stacks);
    free(index->own_numbers);
    free(index->time_before);

    *index = (struct stack_index){};
}

static uint64_t self_time(const struct stack_index *index, uint32_t stack)
{
    return index->time_before[stack + 1] - index->time_before[stack];
}

static uint64_t total_time(const struct stack_index *index, uint32_t stack)
{
    return index->time_before[index->stacks[stack].end] - index->time_before[stack];
}

uint64_t time_under(const struct stack_index *index, const bool *is_marked)
{
    uint64_t time = 0;
    for (uint32_t i = 0; i < index->count; i++) {
        if (is_marked[index->stacks[i].function]) {
            time += total_time(index, i);
            i = index->stacks[i].end - 1;
        }
    }
    return time;
}

struct function_time *sum_functions(const struct stack_index *index, size_t function_count)
{
    struct function_time *times = allocate(function_count, sizeof *times);
    AUTO_FREE uint32_t *counted_up_to = allocate(function_count, sizeof *counted_up_to);
    for (uint32_t i = 0; i < index->count; i++) {
        struct ordered_stack stack = index->stacks[i];
        times[stack.function].self += self_time(index, i);
        times[stack.function].total += total_time(index, i) * (i >= counted_up_to[stack.function]);
        counted_up_to[stack.function] = MAX(counted_up_to[stack.function], stack.end);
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
        shoot->branch.self_times[member.side] += self_time(index, member.stack);
        vector_push(&shoot->members, member);
        return;
    }
    if (index->stacks[member.stack].parent == NONE)
        shoot->branch.self_times[member.side] += member.time;
    /* Members are in depth-first order, so most stacks that meet in a caller are neighbours. */
    struct member *last = shoot->members.count ? &vector_last(&shoot->members) : nullptr;
    if (last && last->stack == member.stack && last->side == member.side)
        last->time += member.time;
    else
        vector_push(&shoot->members, member);
}

/* With `only` other than NONE, no other function gets a child. */
static void add_to_child(struct growth *growth, struct member member, uint32_t only)
{
    uint32_t function = growth->indexes[member.side].stacks[member.stack].function;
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
        bool is_whole = member->stack == NONE;
        uint32_t side = member->side;
        if (!growth->request->goes_to_callers) {
            uint32_t end = is_whole ? index->count : index->stacks[member->stack].end;
            for (uint32_t i = is_whole ? 0 : member->stack + 1; i < end; i = index->stacks[i].end)
                add_to_child(growth, (struct member){i, side, total_time(index, i)}, only);
        } else if (is_whole) {
            for (uint32_t i = 0; i < index->count; i++)
                add_to_child(growth, (struct member){i, side, self_time(index, i)}, only);
        } else if (index->stacks[member->stack].parent != NONE) {
            uint32_t caller = index->stacks[member->stack].parent;
            add_to_child(growth, (struct member){caller, side, member->time}, only);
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

static struct shoot find_start(struct growth *growth, size_t view_count)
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
        for (uint32_t i = 0; i < index->count; i++) {
            if (index->stacks[i].function == request->function) {
                add_member(growth, &shoot, (struct member){i, side, total_time(index, i)});
                i = index->stacks[i].end - 1;
            }
        }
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
    struct growth growth = {indexes, request, child_of_function, {}};
    AUTO_VECTOR shoot_list shoots = {};
    vector_push(&shoots, find_start(&growth, view_count));
    double whole = (double)size_of(&shoots.items->branch);
    struct branches branches = {};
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
