#include "unwind/paths.h"

#define MOST_INSTRUCTIONS 4000

struct value value_plus(struct value value, int64_t amount)
{
    if (!value.known || value.loaded)
        return (struct value){0};
    value.offset = (int64_t)((uint64_t)value.offset + (uint64_t)amount);
    return value;
}

struct value path_load(const struct path *path, struct value place)
{
    place = value_plus(place, 0);
    for (size_t i = path->slot_count; place.known && i--;)
        if (path->slots[i].place.base == place.base && path->slots[i].place.offset == place.offset)
            return path->slots[i].content;
    place.loaded = true;
    return place;
}

void path_store(struct path *path, struct value place, struct value content)
{
    if (value_plus(place, 0).known && path->slot_count < PATH_MOST_SLOTS) {
        path->slots[path->slot_count].place = place;
        path->slots[path->slot_count++].content = content;
    }
}

static bool is_first_visit(struct path_search *search, uint64_t address)
{
    uint32_t *mark = map_slot(&search->visited, address);
    bool first = *mark == NONE;
    *mark = 0;
    return first;
}

enum progress path_jump(struct path_search *search, struct path *path, uint64_t target)
{
    path->address = target;
    return is_first_visit(search, target) ? GOES_ON : DEAD_END;
}

void path_branch(struct path_search *search, const struct path *path, uint64_t target)
{
    if (is_first_visit(search, target)) {
        vector_push(&search->pending, *path);
        vector_last(&search->pending).address = target;
    }
}

bool path_search_run(struct path_search search, struct path start, struct rule_draft *draft)
{
    struct path path = start;
    bool found = false;
    for (int budget = MOST_INSTRUCTIONS; budget && !found; budget--) {
        enum progress progress = search.execute(&search, &path);
        if (progress == GOES_ON)
            continue;
        found = progress == RETURNS && search.draft_from_return(&search, &path, draft);
        if (!search.pending.count)
            break;
        path = search.pending.items[--search.pending.count];
    }
    vector_deinit(&search.pending);
    map_deinit(&search.visited);
    return found;
}

static bool fits_move(struct value value)
{
    return value.known && value.base < REGISTER_COUNT && value.offset == (int32_t)value.offset;
}

void draft_register(struct rule_draft *draft, uint8_t target, struct value value)
{
    if (fits_move(value))
        rule_draft_add(draft, (struct unwind_move){.target = target,
                                                   .base = value.base,
                                                   .loads = value.loaded,
                                                   .offset = (int32_t)value.offset});
}

bool draft_frame(struct rule_draft *draft, struct value cfa, struct value return_address)
{
    if (!fits_move(cfa) || !fits_move(return_address))
        return false;
    draft->move_count = draft->operation_count = 0;
    draft_register(draft, REGISTER_CFA, cfa);
    draft_register(draft, REGISTER_PC, return_address);
    return true;
}
