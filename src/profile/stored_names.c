#include "profile/stored_names.h"

#include "result/folder.h"

#define NAMES_MAGIC "DWELLNAM"
#define RECORD_MODULE_NAMES 1

enum column {
    COLUMN_STRINGS,
    COLUMN_FUNCTIONS,
    COLUMN_FRAMES,
    COLUMN_ADDRESSES,
    COLUMN_NOTES,
    COLUMN_COUNT,
};

char *stored_module_key(const struct module_record *module)
{
    return string_format("%s%s", *module->identity ? module->identity : module->path,
                         module->unread ? " by offset" : "");
}

struct module_names *stored_names_for(struct stored_names *store, const char *key)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    uint32_t index = intern_string(&store->keys, key);
    if (index == store->modules.count)
        vector_push(&store->modules, module_names_create(key));
    struct module_names *names = store->modules.items[index];
    pthread_mutex_unlock(&lock);
    return names;
}

bool stored_names_improve_on(const struct stored_names *store, struct stored_names *other)
{
    vector_for (names, &store->modules) {
        if (!intern_has(&other->keys, (*names)->key))
            continue;
        vector_for (address, &stored_names_for(other, (*names)->key)->addresses) {
            const struct named_address *own = names_find(*names, address->address);
            if (own && own->source > address->source)
                return true;
        }
    }
    return false;
}

static void write_module(struct container_writer *writer, const struct module_names *names)
{
    AUTO_BUFFER struct buffer head = {};
    buffer_string(&head, names->key);
    uint64_t facts[] = {names->best_source, names->address_shift, names->binary_path,
                        names->debug_path, names->missing_part};
    buffer_varints(&head, facts, COUNT_OF(facts));

    struct buffer columns[COLUMN_COUNT] = {};
    for (uint32_t i = 1; i < names->strings.values.count; i++)
        buffer_string(&columns[COLUMN_STRINGS], names_string(names, i));
    vector_for (each, &names->functions) {
        uint64_t fields[] = {each->key,         each->name, each->full_name, each->mangled_name,
                             each->other_names, each->file, each->line,      each->start};
        buffer_varints(&columns[COLUMN_FUNCTIONS], fields, COUNT_OF(fields));
    }
    for (uint32_t i = 0; i < names->frames.values.count; i++) {
        const struct named_frame *frame = names_frame(names, i);
        uint64_t fields[] = {frame->function, frame->file, frame->line,
                             (uint32_t)(frame->host + 1)};
        buffer_varints(&columns[COLUMN_FRAMES], fields, COUNT_OF(fields));
    }
    uint64_t last = 0;
    vector_for (each, &names->addresses) {
        buffer_signed_varint(&columns[COLUMN_ADDRESSES], (int64_t)(each->address - last));
        buffer_varint(&columns[COLUMN_ADDRESSES], (uint32_t)(each->frame + 1));
        buffer_varint(&columns[COLUMN_ADDRESSES], each->source);
        last = each->address;
    }
    vector_for (note, &names->notes) {
        uint64_t fields[] = {note->place, note->outcome, note->is_wrong_build};
        buffer_varints(&columns[COLUMN_NOTES], fields, COUNT_OF(fields));
    }
    container_add_columns(writer, RECORD_MODULE_NAMES, &head, columns, COLUMN_COUNT);
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        vector_deinit(&columns[i]);
}

struct error *stored_names_save(const struct stored_names *store, const char *result)
{
    struct container_writer writer;
    container_writer_init(&writer, NAMES_MAGIC);
    vector_for (names, &store->modules)
        write_module(&writer, *names);
    return stored_file_save(&writer, &store->absorbed, result, RESULT_NAMES);
}

static bool read_functions(struct module_names *names, struct cursor in)
{
    size_t strings = names->strings.values.count;
    while (cursor_remaining(&in)) {
        struct named_function function;
        uint32_t *texts[] = {&function.key,          &function.name,        &function.full_name,
                             &function.mangled_name, &function.other_names, &function.file};
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            *texts[i] = cursor_index(&in, strings);
        function.line = (uint32_t)cursor_varint(&in);
        function.start = cursor_varint(&in);
        *map_slot(&names->function_by_key, function.key) = vector_push(&names->functions, function);
    }
    return !in.overrun;
}

static bool read_frames(struct module_names *names, struct cursor in)
{
    while (cursor_remaining(&in)) {
        struct named_frame frame = {.function = cursor_index(&in, names->functions.count)};
        frame.file = cursor_index(&in, names->strings.values.count);
        frame.line = (uint32_t)cursor_varint(&in);
        frame.host = cursor_index(&in, names->frames.values.count + 1) - 1;
        names_add_frame(names, frame);
    }
    return !in.overrun;
}

static bool read_addresses(struct module_names *names, struct cursor in)
{
    for (struct named_address entry = {}; cursor_remaining(&in);) {
        entry.address += (uint64_t)cursor_signed_varint(&in);
        entry.frame = cursor_index(&in, names->frames.values.count + 1) - 1;
        entry.source = cursor_index(&in, NAME_SOURCE_COUNT);
        names_set_address(names, entry);
    }
    return !in.overrun;
}

static bool read_notes(struct module_names *names, struct cursor in)
{
    while (cursor_remaining(&in)) {
        struct search_note note = {.place = cursor_index(&in, names->strings.values.count)};
        note.outcome = cursor_index(&in, names->strings.values.count);
        note.is_wrong_build = cursor_varint(&in);
        vector_push(&names->notes, note);
    }
    return !in.overrun;
}

static bool read_tables(struct module_names *names, struct cursor *in)
{
    names->best_source = cursor_index(in, NAME_SOURCE_COUNT);
    names->address_shift = cursor_varint(in);
    uint32_t *texts[] = {&names->binary_path, &names->debug_path, &names->missing_part};
    uint32_t highest = 0;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        *texts[i] = cursor_index(in, NONE);
        highest = MAX(highest, *texts[i]);
    }
    for (struct cursor strings = cursor_over(cursor_block(in)); cursor_remaining(&strings);)
        intern_string(&names->strings, cursor_string(&strings));
    return highest < names->strings.values.count &&
           read_functions(names, cursor_over(cursor_block(in))) &&
           read_frames(names, cursor_over(cursor_block(in))) &&
           read_addresses(names, cursor_over(cursor_block(in))) &&
           read_notes(names, cursor_over(cursor_block(in))) && !in->overrun;
}

static bool read_record(void *context, unsigned type, struct cursor *in)
{
    struct stored_names *store = context;
    if (type != RECORD_MODULE_NAMES)
        return true;
    struct module_names *names = module_names_create(cursor_string(in));
    bool is_good = read_tables(names, in);
    if (is_good && intern_string(&store->keys, names->key) == store->modules.count) {
        vector_push(&store->modules, names);
        return true;
    }
    if (is_good)
        names_absorb(stored_names_for(store, names->key), names);
    module_names_destroy(names);
    return is_good;
}

struct error *stored_names_load(struct stored_names *store, const char *result)
{
    *store = (struct stored_names){};
    return stored_file_load(result, RESULT_NAMES, NAMES_MAGIC, read_record, store, &store->absorbed,
                            &store->is_damaged);
}

void stored_names_deinit(struct stored_names *store)
{
    vector_for (names, &store->modules)
        module_names_destroy(*names);
    vector_deinit(&store->modules);
    intern_table_deinit(&store->keys);
    intern_table_deinit(&store->absorbed.names);
}
