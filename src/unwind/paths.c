#include "unwind/paths.h"

#define MOST_INSTRUCTIONS 4000

struct value value_plus(struct value value, int64_t amount)
{
    if (!value.known || value.loaded)
        return (struct value){};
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
        bool has_arrived = search.goal && path.address == search.goal;
        enum progress progress = has_arrived ? DEAD_END : search.execute(&search, &path);
        if (progress == GOES_ON)
            continue;
        found = (search.goal ? has_arrived : progress == RETURNS) &&
                search.draft_at_end(&search, &path, draft);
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

/* The first place on the stack that got the register's value from the start. */
static struct value saved(const struct path *path, uint8_t number, struct value first_sp)
{
    for (size_t i = 0; i < path->slot_count; i++) {
        struct value place = path->slots[i].place, content = path->slots[i].content;
        if (place.base == REGISTER_SP && content.known && content.base == number &&
            !content.loaded && !content.offset)
            return (struct value){true, true, first_sp.base, first_sp.offset + place.offset};
    }
    return (struct value){};
}

bool draft_from_saves(struct rule_draft *draft, const struct path *path, uint8_t link,
                      int64_t cfa_offset, uint8_t base, struct value value)
{
    struct value first_sp = {.known = true, .base = base, .offset = -value.offset};
    if (!value.known || value.loaded || value.base != REGISTER_SP ||
        !draft_frame(draft, value_plus(first_sp, cfa_offset), saved(path, link, first_sp)))
        return false;
    for (uint8_t number = 0; number < (uint8_t)REGISTER_PC; number++)
        if (number != REGISTER_SP)
            draft_register(draft, number, saved(path, number, first_sp));
    draft->kind = RULE_FROM_CODE;
    return true;
}

void draft_signal_rule(struct rule_draft *draft, struct value (*interrupted)(size_t number))
{
    draft_frame(draft, interrupted(REGISTER_SP), interrupted(REGISTER_PC));
    for (uint8_t number = 0; number < (uint8_t)REGISTER_PC; number++)
        if (number != REGISTER_SP)
            draft_register(draft, number, interrupted(number));
    draft->kind = RULE_SIGNAL;
}
