#include "profile/generated_names.h"

#include "base/buffer.h"
#include "base/intern.h"
#include "base/sort.h"

#define MOST_ALTERNATIVES 3

/* What a location or a node stands for, from one time up to another. */
struct version {
    uint32_t id;
    uint64_t from, until;
};

struct place {
    uint64_t address;
    uint64_t location;
};

struct labelling {
    struct recording *recording;
    u32_vector *symbols_of;   /* by location, in the order that they were made */
    struct version *versions; /* by node: the last one asked for */
    struct intern_table labels;
    struct map location_by_label, node_by_parent;
    u32_vector path;
};

static int by_time(const void *a, const void *b)
{
    const struct symbol_record *left = a, *right = b;
    return COMPARE(left->latest_time, right->latest_time)
               ?: COMPARE(left->earliest_time, right->earliest_time);
}

static void match_symbols(struct labelling *work)
{
    struct recording *recording = work->recording;
    AUTO_VECTOR VECTOR(struct place) places = {};
    vector_for (location, &recording->locations)
        if (recording->modules.items[location->module].kind == MODULE_GENERATED)
            vector_push(&places,
                        {location->address, (uint64_t)(location - recording->locations.items)});
    vector_sort_by_leading_key(&places);
    vector_sort(&recording->symbols, by_time);
    vector_for (symbol, &recording->symbols) {
        for (size_t i = vector_count_up_to(&places, address, symbol->start + symbol->size - 1);
             i && places.items[i - 1].address >= symbol->start; i--) {
            uint64_t location = places.items[i - 1].location;
            if (recording->locations.items[location].module == symbol->module)
                vector_push(&work->symbols_of[location],
                            (uint32_t)(symbol - recording->symbols.items));
        }
    }
}

static void narrow(struct version *version, uint64_t time, uint64_t boundary)
{
    if (boundary <= time)
        version->from = MAX(version->from, boundary);
    else
        version->until = MIN(version->until, boundary);
}

/*
 * A perf map has no times, only the two readings between which an entry appeared. In between, the
 * code is the old or the new, and is named as both. Before its first entry it is that entry's,
 * since a map may be written late.
 */
static void spell_label(const struct labelling *work, uint32_t location, uint64_t time,
                        struct version *version, struct buffer *label)
{
    const u32_vector *candidates = &work->symbols_of[location];
    const struct symbol_record *symbols = work->recording->symbols.items;
    const char *names[MOST_ALTERNATIVES];
    size_t count = 0;
    vector_for (index, candidates) {
        const struct symbol_record *symbol = &symbols[*index];
        bool is_first_reading = symbol->earliest_time < symbol->latest_time &&
                                symbol->latest_time == symbols[candidates->items[0]].latest_time;
        narrow(version, time, symbol->earliest_time);
        narrow(version, time, symbol->latest_time);
        if (time < symbol->earliest_time && !is_first_reading)
            break;
        if (time >= symbol->latest_time)
            count = 0;
        if (count < MOST_ALTERNATIVES && (!count || strcmp(names[count - 1], symbol->name) != 0))
            names[count++] = symbol->name;
    }
    for (size_t i = 0; i < count; i++)
        buffer_format(label, "%s%s", i ? " or " : "", names[i]);
}

static uint32_t location_at(struct labelling *work, uint32_t location, uint64_t time,
                            struct version *version)
{
    AUTO_BUFFER struct buffer label = {};
    spell_label(work, location, time, version, &label);
    if (!label.count)
        return location;
    struct recording *recording = work->recording;
    uint32_t *labelled =
        map_slot(&work->location_by_label,
                 pair_key(location, intern(&work->labels, label.items, label.count)));
    if (*labelled == NONE) {
        struct recorded_location copy = recording->locations.items[location];
        copy.label = arena_string(&recording->strings, buffer_as_string(&label));
        *labelled = vector_push(&recording->locations, copy);
    }
    return *labelled;
}

static uint32_t node_at(struct labelling *work, uint32_t leaf, uint64_t time)
{
    struct recording *recording = work->recording;
    uint32_t known = leaf;
    for (; known >= FIRST_NODE &&
           (time < work->versions[known].from || time >= work->versions[known].until);
         known = recording->nodes.items[known].parent)
        vector_push(&work->path, known);
    struct version version =
        known < FIRST_NODE ? (struct version){known, 0, UINT64_MAX} : work->versions[known];
    while (work->path.count) {
        uint32_t node = work->path.items[--work->path.count];
        struct recorded_node old = recording->nodes.items[node];
        struct recorded_node new = {version.id, location_at(work, old.location, time, &version)};
        version.id = node;
        if (new.parent != old.parent || new.location != old.location) {
            uint32_t *id = map_slot(&work->node_by_parent, pair_key(new.parent, new.location));
            version.id = *id = *id == NONE ? vector_push(&recording->nodes, new) : *id;
        }
        work->versions[node] = version;
    }
    return version.id;
}

static void label_rows(struct labelling *work, const struct series_type *type, u64_vector *cells)
{
    for (size_t row = 0; row < cells->count; row += type->field_count)
        for (size_t field = 1; field < type->field_count; field++)
            if (role_of(type, field) == ROLE_NODE && cells->items[row + field] != NONE)
                cells->items[row + field] =
                    node_at(work, (uint32_t)cells->items[row + field], cells->items[row]);
}

void label_generated_code(struct recording *recording)
{
    if (!recording->symbols.count)
        return;
    size_t location_count = recording->locations.count;
    struct labelling work = {
        .recording = recording,
        .symbols_of = allocate(location_count, sizeof *work.symbols_of),
        .versions = allocate(recording->nodes.count, sizeof *work.versions),
    };
    match_symbols(&work);
    vector_for (sample, &recording->samples)
        sample->node = node_at(&work, sample->node, sample->time);
    for (size_t id = 0; id < SERIES_COUNT; id++)
        label_rows(&work, &series_types[id], &recording->series[id]);

    for (size_t i = 0; i < location_count; i++)
        vector_deinit(&work.symbols_of[i]);
    free(work.symbols_of);
    free(work.versions);
    intern_table_deinit(&work.labels);
    map_deinit(&work.location_by_label);
    map_deinit(&work.node_by_parent);
    vector_deinit(&work.path);
}
