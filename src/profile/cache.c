#include "profile/cache.h"

#include <xxhash.h>

#include "base/cursor.h"
#include "base/parallel.h"
#include "base/text.h"
#include "profile/checked_files.h"
#include "profile/sample_totals.h"
#include "result/folder.h"

/* Raise it when the columns, or the way that they are worked out, change. */
#define CACHE_VERSION 3
/* Below this many rows, building takes a few milliseconds. */
#define LEAST_CACHED_ROWS 200000

#define COUNT_ONE(name) +1 // NOLINT(bugprone-macro-parentheses)
/* The last is that of the totals. */
#define COLUMN_COUNT (1 PROFILE_COLUMNS(COUNT_ONE))

/* The columns follow it, each padded to 8 bytes. */
struct cache_header {
    uint64_t checksum; /* of the rest of the header */
    uint64_t key;
    struct profile_run run;
    uint64_t sizes[COLUMN_COUNT], checksums[COLUMN_COUNT];
};

static uint64_t header_checksum(const struct cache_header *header)
{
    return XXH3_64bits(&header->key, sizeof *header - sizeof header->checksum);
}

static size_t padding_after(uint64_t size)
{
    return -size % sizeof(uint64_t);
}

uint64_t profile_cache_key(const char *result, struct bytes recording)
{
    AUTO_FREE char *path = result_path(result, RESULT_NAMES);
    CLEANUP(mapped_file_deinit) struct mapped_file names;
    error_destroy(mapped_file_init(&names, path));
    uint64_t key = XXH3_64bits_withSeed(DWELL_VERSION, sizeof DWELL_VERSION, CACHE_VERSION);
    key = XXH3_64bits_withSeed(recording.data, recording.size, key);
    return XXH3_64bits_withSeed(names.bytes.data, names.bytes.size, key);
}

void profile_cache_save(const struct profile *profile, const char *result, uint64_t key)
{
    if (profile->sample_nodes.count + profile->nodes.count < LEAST_CACHED_ROWS)
        return;
#define COLUMN_BYTES(name)                                                                         \
    {(const uint8_t *)profile->name.items, profile->name.count * sizeof *profile->name.items},
    struct bytes columns[] = {PROFILE_COLUMNS(COLUMN_BYTES) sample_totals_to_store(profile)};
    struct cache_header header = {.key = key, .run = profile->run};
    struct bytes parts[1 + 2 * COLUMN_COUNT] = {{(const uint8_t *)&header, sizeof header}};
    static const uint8_t zeros[sizeof(uint64_t)];
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        header.sizes[i] = columns[i].size;
        header.checksums[i] = XXH3_64bits(columns[i].data, columns[i].size);
        parts[1 + 2 * i] = columns[i];
        parts[2 + 2 * i] = (struct bytes){zeros, padding_after(columns[i].size)};
    }
    header.checksum = header_checksum(&header);
    AUTO_FREE char *path = result_path(result, RESULT_CACHE);
    struct stat status;
    if (!failed(file_replace(path, parts, COUNT_OF(parts), 0666)) && stat(path, &status) == 0)
        note_checked(&status, header.checksum);
    free((void *)columns[COLUMN_COUNT - 1].data);
}

/* The cache may be someone else's, so a good checksum does not make its indexes safe. */

static bool all_below(const uint32_t *values, size_t count, size_t limit)
{
    uint32_t highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = MAX(highest, values[i]);
    return !count || highest < limit;
}

static bool texts_are_sound(const struct profile *profile)
{
    size_t size = profile->strings.count;
    bool sound = size && !vector_last(&profile->strings);
    for (size_t at = 0; sound && at < size; at += strlen(profile->strings.items + at) + 1)
        sound = text_is_printable(profile->strings.items + at);
    for (size_t i = 0; i < fact_field_count; i++)
        sound &= fact_fields[i].is_number || profile->run.fact_values[i] < size;
    vector_for (each, &profile->modules)
        sound &=
            all_below((text_id[]){each->name, each->path, each->identity, each->key, each->trouble,
                                  each->binary_path, each->debug_path, each->missing_part},
                      8, size);
    vector_for (each, &profile->notes)
        sound &= each->place < size && each->outcome < size;
    vector_for (each, &profile->files)
        sound &= each->path < size && each->name < size;
    vector_for (each, &profile->functions)
        sound &= all_below((text_id[]){each->name, each->full_name, each->mangled_name,
                                       each->other_names, each->label, each->key},
                           6, size);
    vector_for (each, &profile->processes)
        sound &= each->name < size && each->host < size &&
                 (each->rank == NONE || each->rank < profile->run.job.rank_count);
    vector_for (each, &profile->parts)
        sound &= each->host < size && each->state < PART_STATE_COUNT &&
                 (each->state >= PART_UNREADABLE || each->rank < profile->run.job.rank_count);
    vector_for (each, &profile->threads)
        sound &= each->name < size && each->marked_task < size;
    return sound;
}

static bool links_are_sound(const struct profile *profile)
{
    bool sound = profile->nodes.count >= FIRST_NODE && profile->run.time_unit &&
                 profile->files.count && profile->threads.count &&
                 profile->run.job.rank_count <= MOST_RANKS;
    vector_for (each, &profile->modules)
        sound &= each->kind < MODULE_KIND_COUNT && each->best_source < NAME_SOURCE_COUNT &&
                 (uint64_t)each->first_note + each->note_count <= profile->notes.count;
    vector_for (each, &profile->functions)
        sound &= each->module < profile->modules.count && each->file < profile->files.count &&
                 each->kind < FUNCTION_KIND_COUNT;
    vector_for (each, &profile->frames)
        sound &= each->function < profile->functions.count && each->file < profile->files.count &&
                 (each->host == NONE || each->host < each - profile->frames.items);
    vector_for (each, &profile->locations)
        sound &= each->frame < profile->frames.count;
    for (size_t i = 0; i < profile->nodes.count; i++) {
        const struct profile_node *node = &profile->nodes.items[i];
        sound &=
            (i < FIRST_NODE ? node->parent == NONE : node->parent < i) &&
            (i == STACK_WHOLE ? node->location == NONE : node->location < profile->locations.count);
    }
    vector_for (each, &profile->threads)
        sound &= each->process < profile->processes.count && each->task < profile->threads.count &&
                 each->plain < profile->threads.count;
    return sound;
}

static bool samples_are_sound(const struct profile *profile)
{
    size_t count = profile->sample_nodes.count;
    return profile->sample_times.count == count && profile->sample_threads.count == count &&
           profile->sample_weights.count == count && profile->run.sample_count <= count &&
           all_below(profile->sample_nodes.items, count, profile->nodes.count) &&
           all_below(profile->sample_threads.items, count, profile->threads.count);
}

static bool series_are_sound(const struct profile *profile)
{
    size_t limits[ROLE_BITS + 1] = {[ROLE_THREAD] = profile->threads.count,
                                    [ROLE_NODE] = profile->nodes.count,
                                    [ROLE_TEXT] = profile->strings.count};
    bool sound = true;
    for (size_t id = 0; id < SERIES_COUNT; id++) {
        const struct series_type *type = &series_types[id];
        const u64_vector *cells = &profile->series[id];
        sound &= cells->count % type->field_count == 0;
        for (size_t field = 0; field < type->field_count; field++) {
            enum field_role role = role_of(type, field);
            for (size_t at = field; limits[role] && at < cells->count; at += type->field_count)
                sound &= cells->items[at] == NONE
                             ? role != ROLE_TEXT
                             : cells->items[at] < limits[role] &&
                                   (cells->items[at] != STACK_WHOLE || role != ROLE_NODE);
        }
    }
    return sound;
}

struct verification {
    const struct profile *profile;
    const struct cache_header *header;
    struct bytes columns[COLUMN_COUNT];
    _Atomic bool has_failed;
};

static void verify_part(void *context, size_t part)
{
    static bool (*const checks[])(const struct profile *) = {texts_are_sound, links_are_sound,
                                                             samples_are_sound, series_are_sound};
    struct verification *work = context;
    bool sound = part < COLUMN_COUNT
                     ? XXH3_64bits(work->columns[part].data, work->columns[part].size) ==
                           work->header->checksums[part]
                     : checks[part - COLUMN_COUNT](work->profile);
    if (!sound)
        work->has_failed = true;
}

static bool adopt_columns(struct profile *profile, uint64_t key)
{
    struct cursor in = cursor_over(profile->cache.bytes);
    const struct cache_header *header = (const void *)cursor_take(&in, sizeof *header).data;
    if (!header || header->key != key || header->checksum != header_checksum(header))
        return false;
    struct verification work = {.profile = profile, .header = header};
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        work.columns[i] = cursor_take(&in, header->sizes[i]);
        cursor_take(&in, padding_after(header->sizes[i]));
    }
    const struct bytes *column = work.columns;
#define ADOPT_COLUMN(name)                                                                         \
    profile->name.items = (void *)column->data;                                                    \
    profile->name.count = column++->size / sizeof *profile->name.items;
    PROFILE_COLUMNS(ADOPT_COLUMN)
    profile->stored_totals = *column;
    profile->run = header->run;
    if (in.overrun || was_checked(&profile->cache.status, header->checksum))
        return !in.overrun;
    parallel_for(COLUMN_COUNT + 4, verify_part, &work);
    if (!work.has_failed)
        note_checked(&profile->cache.status, header->checksum);
    return !work.has_failed;
}

bool profile_cache_load(struct profile *profile, const char *result, uint64_t key)
{
    *profile = (struct profile){};
    AUTO_FREE char *path = result_path(result, RESULT_CACHE);
    if (!failed(mapped_file_init(&profile->cache, path)) && adopt_columns(profile, key))
        return true;
    profile_deinit(profile);
    return false;
}
