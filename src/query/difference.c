#include "query/difference.h"

#include "base/text.h"

struct pairing {
    const struct view *views;
    const struct key_list *keys;
    struct intern_table module_names[2];
    struct buffer name;
};

static const struct profile_module *module_of(struct subject subject)
{
    return &subject.view->profile->modules
                .items[view_function_of(subject.view, subject.frame)->module];
}

/* A module that only one result has may be the other's under a new name, as with app-v1, app-v2. */
static void add_module_name(struct pairing *pairing, struct subject subject)
{
    const char *name = profile_text(subject.view->profile, module_of(subject)->name);
    bool is_shared = intern_has(&pairing->module_names[subject.view == pairing->views], name);
    buffer_string(&pairing->name, is_shared ? name : "");
}

static void add_key(struct pairing *pairing, const struct group_key *key, struct subject subject)
{
    enum key_id id = key_id_of(key);
    struct buffer *name = &pairing->name;
    if (id <= KEY_START_ADDRESS) {
        const struct view_function *function = view_function_of(subject.view, subject.frame);
        add_module_name(pairing, subject);
        buffer_string(name, function->full_name);
        /* An address means nothing in another build. */
        if (function->kind == FUNCTION_NAMELESS)
            buffer_string(name, profile_text(subject.view->profile, module_of(subject)->identity));
        return;
    }
    if (id == KEY_ADDRESS)
        buffer_string(name, profile_text(subject.view->profile, module_of(subject)->identity));
    if (id == KEY_SOURCE_LINE)
        add_key(pairing, &group_keys[KEY_SOURCE_FILE], subject);
    struct value value = key_value(key, subject);
    if (id == KEY_THREAD)
        buffer_string(name,
                      profile_text(subject.view->profile,
                                   subject.view->profile->threads.items[subject.thread].name));
    else if (value.kind == VALUE_TEXT)
        buffer_string(name, value.text);
    else
        buffer_varint(name, value.kind == VALUE_UNKNOWN ? 0 : (uint64_t)value.number);
}

static uint32_t name_of(struct pairing *pairing, struct intern_table *names, struct subject subject,
                        bool with_file)
{
    pairing->name.count = 0;
    for (size_t k = 0; k < pairing->keys->count; k++) {
        add_key(pairing, pairing->keys->items[k], subject);
        if (with_file && key_id_of(pairing->keys->items[k]) <= KEY_START_ADDRESS) {
            struct value file =
                function_value(subject.view, subject.frame->function, KEY_SOURCE_FILE);
            buffer_string(&pairing->name, file.kind == VALUE_TEXT ? file.text : "");
        }
    }
    return intern(names, pairing->name.items, pairing->name.count);
}

static uint64_t change_of(const struct paired_group *pair)
{
    return MAX(pair->times[0], pair->times[1]) - MIN(pair->times[0], pair->times[1]);
}

static int by_largest_change(const void *a, const void *b)
{
    return COMPARE(change_of(b), change_of(a));
}

/* Gives each group the number of its pair. The caller frees both lists. */
static void number_pairs(const struct view views[2], const struct key_list *keys,
                         const struct groups groups[2], u32_vector numbers[2])
{
    struct pairing pairing = {.views = views, .keys = keys};
    for (int side = 0; side < 2; side++)
        vector_for (module, &views[side].profile->modules)
            intern_string(&pairing.module_names[side],
                          profile_text(views[side].profile, module->name));

    /* Static functions of one name go by their file too. Others may move between files. */
    CLEANUP(intern_table_deinit) struct intern_table names = {};
    CLEANUP(map_deinit) struct map repeats = {};
    for (uint32_t side = 0; side < 2; side++) {
        vector_for (group, &groups[side]) {
            vector_push(&numbers[side], name_of(&pairing, &names, group->subject, false));
            ++*map_slot(&repeats, pair_key(side, vector_last(&numbers[side])));
        }
    }
    for (int side = 0; side < 2; side++)
        for (size_t i = 0; i < groups[side].count; i++)
            if (map_get(&repeats, pair_key(0, numbers[side].items[i])) + 1 > 1 ||
                map_get(&repeats, pair_key(1, numbers[side].items[i])) + 1 > 1)
                numbers[side].items[i] =
                    name_of(&pairing, &names, groups[side].items[i].subject, true);
    for (int side = 0; side < 2; side++)
        intern_table_deinit(&pairing.module_names[side]);
    vector_deinit(&pairing.name);
}

struct paired_groups pair_groups(const struct view views[2], const struct key_list *keys)
{
    struct groups groups[2] = {group_samples(&views[0], keys), group_samples(&views[1], keys)};
    u32_vector numbers[2] = {};
    number_pairs(views, keys, groups, numbers);
    CLEANUP(map_deinit) struct map pair_by_number = {};
    struct paired_groups pairs = {};
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; i < groups[side].count; i++) {
            uint32_t *index = map_slot(&pair_by_number, numbers[side].items[i]);
            if (*index == NONE)
                *index = vector_push(&pairs, {.subject = groups[side].items[i].subject});
            // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the map has its pair
            pairs.items[*index].times[side] += groups[side].items[i].time;
        }
        vector_deinit(&groups[side]);
        vector_deinit(&numbers[side]);
    }
    vector_sort(&pairs, by_largest_change);
    return pairs;
}

void pair_functions(const struct view views[2], u32_vector numbers[2])
{
    struct groups groups[2] = {};
    struct view_frame *frames[2];
    for (int side = 0; side < 2; side++) {
        frames[side] = allocate(views[side].functions.count, sizeof *frames[side]);
        for (uint32_t i = 0; i < views[side].functions.count; i++) {
            frames[side][i].function = i;
            vector_push(&groups[side], {.subject = {&views[side], &frames[side][i], 0}});
        }
    }
    number_pairs(views, &(struct key_list){{&group_keys[KEY_FUNCTION]}, 1}, groups, numbers);
    CLEANUP(map_deinit) struct map first_of_pair = {};
    uint32_t next = 0;
    for (int side = 0; side < 2; side++) {
        vector_for (number, &numbers[side]) {
            uint32_t *first = map_slot(&first_of_pair, *number);
            *first = MIN(*first, next);
            *number = *first;
            next++;
        }
        vector_deinit(&groups[side]);
        free(frames[side]);
    }
}
