#include "symbols/names.h"

struct module_names *module_names_create(const char *key)
{
    struct module_names *names = allocate(1, sizeof *names);
    pthread_mutex_init(&names->lock, nullptr);
    names->key = string_copy(key);
    intern_string(&names->strings, "");
    return names;
}

void module_names_destroy(struct module_names *names)
{
    free(names->key);
    intern_table_deinit(&names->strings);
    vector_deinit(&names->functions);
    map_deinit(&names->function_by_key);
    intern_table_deinit(&names->frames);
    vector_deinit(&names->addresses);
    map_deinit(&names->by_address);
    vector_deinit(&names->notes);
    free(names);
}

static uint32_t add_string(struct module_names *names, const char *text)
{
    return text ? intern_string(&names->strings, text) : 0;
}

uint32_t names_add_string(struct module_names *names, const char *text)
{
    pthread_mutex_lock(&names->lock);
    uint32_t id = add_string(names, text);
    pthread_mutex_unlock(&names->lock);
    return id;
}

uint32_t names_add_function(struct module_names *names, const struct function_description *function)
{
    pthread_mutex_lock(&names->lock);
    uint32_t key = add_string(names, function->key);
    uint32_t *slot = map_slot(&names->function_by_key, key);
    bool is_new = *slot == NONE;
    if (is_new)
        *slot = vector_push(&names->functions, {.key = key});
    uint32_t id = *slot;
    struct named_function *known = &names->functions.items[id];
    if (is_new || function->is_main_piece) {
        known->name = add_string(names, function->name);
        known->full_name = add_string(names, function->full_name ?: function->name);
        known->mangled_name = add_string(names, function->mangled_name ?: function->name);
        known->other_names = add_string(names, function->other_names);
    }
    if (function->file && (!known->file || function->is_main_piece)) {
        known->file = add_string(names, function->file);
        known->line = function->line;
    }
    if (!known->start || function->is_main_piece)
        known->start = function->start;
    pthread_mutex_unlock(&names->lock);
    return id;
}

uint32_t names_add_frame(struct module_names *names, struct named_frame frame)
{
    pthread_mutex_lock(&names->lock);
    uint32_t id = intern(&names->frames, &frame, sizeof frame);
    pthread_mutex_unlock(&names->lock);
    return id;
}

void names_set_address(struct module_names *names, struct named_address address)
{
    pthread_mutex_lock(&names->lock);
    uint32_t *index = map_slot(&names->by_address, address.address);
    if (*index == NONE)
        *index = vector_push(&names->addresses, address);
    else if (names->addresses.items[*index].source <= address.source)
        names->addresses.items[*index] = address;
    pthread_mutex_unlock(&names->lock);
}

static void absorb_files(struct module_names *names, const struct module_names *other)
{
    names->best_source = other->best_source;
    names->address_shift = other->address_shift;
    names->binary_path = add_string(names, names_string(other, other->binary_path));
    names->debug_path = add_string(names, names_string(other, other->debug_path));
    names->missing_part = add_string(names, names_string(other, other->missing_part));
    names->notes.count = 0;
    vector_for (note, &other->notes)
        vector_push(&names->notes,
                    {add_string(names, names_string(other, note->place)),
                     add_string(names, names_string(other, note->outcome)), note->is_wrong_build});
}

void names_absorb(struct module_names *names, const struct module_names *other)
{
    AUTO_VECTOR u32_vector functions = {};
    AUTO_VECTOR u32_vector frames = {};
    vector_reserve(&functions, other->functions.count);
    vector_reserve(&frames, other->frames.values.count);
    vector_for (each, &other->functions) {
        struct function_description function = {
            names_string(other, each->key),
            names_string(other, each->name),
            names_string(other, each->full_name),
            names_string(other, each->mangled_name),
            names_string(other, each->other_names),
            each->file ? names_string(other, each->file) : nullptr,
            each->line,
            each->start,
            each->start && other->best_source >= names->best_source};
        vector_push(&functions, names_add_function(names, &function));
    }
    for (uint32_t i = 0; i < other->frames.values.count; i++) {
        struct named_frame frame = *names_frame(other, i);
        frame.function = functions.items[frame.function];
        frame.file = add_string(names, names_string(other, frame.file));
        frame.host = frame.host == NONE ? NONE : frames.items[frame.host];
        vector_push(&frames, names_add_frame(names, frame));
    }
    vector_for (each, &other->addresses)
        names_set_address(
            names, (struct named_address){each->address,
                                          each->frame == NONE ? NONE : frames.items[each->frame],
                                          each->source});
    if (other->best_source > names->best_source ||
        (other->best_source == names->best_source && !names->binary_path))
        absorb_files(names, other);
}
