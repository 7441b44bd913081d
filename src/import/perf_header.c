#include "import/perf_header.h"

#include "base/cursor.h"
#include "base/text.h"

#define WORD sizeof(uint64_t)
#define SECTION_SIZE (2 * WORD)
#define MOST_EVENTS 4096
#define FEATURE_BITS 256
#define BUILD_ID_SIZE 20
#define BUILD_ID_HAS_SIZE (1 << 15)
#define UPDATE_OF_NAME 2

enum feature {
    FEATURE_BUILD_IDS = 2,
    FEATURE_HOST,
    FEATURE_RELEASE,
    FEATURE_ARCHITECTURE = 6,
    FEATURE_CPU_COUNTS,
    FEATURE_CPU_NAME,
    FEATURE_CPU_ID,
    FEATURE_COMMAND = 11,
    FEATURE_EVENT_NAMES,
    FEATURE_CLOCKS = 29,
    FEATURE_SIMPLEPERF_FACTS = 129,
};

static const char *keep_text(struct perf_header *header, struct bytes text)
{
    return text.size ? arena_copy(&header->strings, text.data, text.size) : "";
}

static const char *read_text(struct perf_header *header, struct cursor *in)
{
    return keep_text(header, cursor_take(in, cursor_u32(in)));
}

static struct bytes rest_of(struct cursor *in)
{
    return cursor_take(in, cursor_remaining(in));
}

/* The structure has grown with the kernel, and what an old one lacks is zero. */
static void add_event(struct perf_header *header, struct bytes attributes, struct bytes ids)
{
    if (attributes.size < PERF_ATTR_SIZE_VER0 || header->events.count == MOST_EVENTS)
        return;
    struct described_event event = {};
    memcpy(&event.attributes, attributes.data, MIN(attributes.size, sizeof event.attributes));
    uint32_t index = vector_push(&header->events, event);
    for (struct cursor in = cursor_over(ids); cursor_remaining(&in) >= WORD;)
        *map_slot(&header->event_by_id, cursor_u64(&in)) = index;
}

static void add_build_id(struct perf_header *header, struct bytes record)
{
    struct cursor in = cursor_at(record, sizeof(struct perf_event_header) + sizeof(uint32_t));
    struct bytes id = cursor_take(&in, BUILD_ID_SIZE);
    size_t size = cursor_u32(&in) & 0xff;
    const char *path = keep_text(header, rest_of(&in));
    if (in.overrun)
        return;
    if (perf_record_head(record).misc & BUILD_ID_HAS_SIZE)
        id.size = MIN(id.size, size);
    else /* a shorter one was padded with zeros */
        while (id.size && !memcmp(id.data + id.size - 4, "\0\0\0", 4))
            id.size -= 4;
    id.data = (const uint8_t *)keep_text(header, id);
    uint32_t index = intern_string(&header->paths, path);
    vector_extend(&header->build_ids, header->paths.values.count - header->build_ids.count);
    header->build_ids.items[index] = id;
}

static void read_build_ids(struct perf_header *header, struct cursor *in)
{
    while (cursor_remaining(in) > sizeof(struct perf_event_header)) {
        size_t size = perf_record_head((struct bytes){in->at, cursor_remaining(in)}).size;
        add_build_id(header, cursor_take(in, MAX(size, sizeof(struct perf_event_header))));
    }
}

static void read_command(struct perf_header *header, struct cursor *in)
{
    AUTO_BUFFER struct buffer command = {};
    for (uint32_t left = cursor_u32(in); left && !in->overrun; left--)
        shell_add_word(&command, read_text(header, in));
    header->command = keep_text(header, buffer_bytes(&command));
}

static void read_event_names(struct perf_header *header, struct cursor *in)
{
    uint32_t count = cursor_u32(in), attributes_size = cursor_u32(in);
    for (uint32_t i = 0; i < count && !in->overrun; i++) {
        cursor_take(in, attributes_size);
        uint64_t id_count = cursor_u32(in);
        const char *name = read_text(header, in);
        struct cursor ids = cursor_over(cursor_take(in, id_count * WORD));
        uint32_t index = map_get(&header->event_by_id, cursor_u64(&ids));
        index = index == NONE ? i : index;
        if (index < header->events.count && *name)
            header->events.items[index].name = name;
    }
}

/* One fact has lines of "name,type,config", which alone name a tracepoint. */
static void read_simpleperf_facts(struct perf_header *header, struct cursor *in)
{
    while (cursor_remaining(in)) {
        const char *key = cursor_string(in), *value = cursor_string(in);
        CLEANUP(string_vector_deinit) string_vector words =
            text_split(equal(key, "event_type_info") ? value : "", ",\n");
        for (size_t i = 0; i + 2 < words.count; i += 3)
            vector_for (event, &header->events)
                if (event->attributes.type >= PERF_TYPE_TRACEPOINT &&
                    event->attributes.type == strtoull(words.items[i + 1], nullptr, 10) &&
                    event->attributes.config == strtoull(words.items[i + 2], nullptr, 10))
                    event->name = arena_string(&header->strings, words.items[i]);
    }
}

static void read_feature(struct perf_header *header, uint64_t feature, struct bytes contents)
{
    struct cursor in = cursor_over(contents);
    const char **texts[] = {
        [FEATURE_HOST] = &header->host,
        [FEATURE_RELEASE] = &header->release,
        [FEATURE_ARCHITECTURE] = &header->architecture,
        [FEATURE_CPU_NAME] = &header->cpu_name,
        [FEATURE_CPU_ID] = &header->cpu_id,
    };
    if (feature < COUNT_OF(texts) && texts[feature]) {
        *texts[feature] = read_text(header, &in);
    } else if (feature == FEATURE_BUILD_IDS) {
        read_build_ids(header, &in);
    } else if (feature == FEATURE_CPU_COUNTS) {
        cursor_u32(&in); /* those that could be online */
        header->cpu_count = cursor_u32(&in);
    } else if (feature == FEATURE_COMMAND) {
        read_command(header, &in);
    } else if (feature == FEATURE_EVENT_NAMES) {
        read_event_names(header, &in);
    } else if (feature == FEATURE_CLOCKS) {
        cursor_u64(&in); /* the version, and which clock */
        header->date = cursor_u64(&in);
        header->clock_at_date = cursor_u64(&in);
    } else if (feature == FEATURE_SIMPLEPERF_FACTS) {
        read_simpleperf_facts(header, &in);
    }
}

/* Empty if it is not all there. */
static struct bytes read_section(struct cursor *in, struct bytes file)
{
    struct cursor at = cursor_at(file, cursor_u64(in));
    return cursor_take(&at, cursor_u64(in));
}

struct error *perf_header_read(struct perf_header *header, struct bytes file, struct bytes *records,
                               bool *is_whole)
{
    struct cursor in = cursor_at(file, 2 * WORD);
    uint64_t entry_size = cursor_u64(&in);
    struct cursor entries = cursor_over(read_section(&in, file));
    struct cursor data = cursor_at(file, cursor_u64(&in));
    uint64_t data_size = cursor_u64(&in);
    cursor_take(&in, SECTION_SIZE);
    struct bytes features = cursor_take(&in, FEATURE_BITS / 8);
    while (entry_size > SECTION_SIZE && cursor_remaining(&entries) >= entry_size) {
        struct bytes attributes = cursor_take(&entries, entry_size - SECTION_SIZE);
        add_event(header, attributes, read_section(&entries, file));
    }
    if (in.overrun || data.overrun || !header->events.count)
        return error_new("its header is damaged or cut short");

    /* The size and the features are written last. */
    *is_whole = data_size && data_size <= cursor_remaining(&data);
    *records = *is_whole ? cursor_take(&data, data_size) : rest_of(&data);
    for (size_t bit = 0; bit < FEATURE_BITS && *is_whole; bit++)
        if (features.data[bit / 8] >> bit % 8 & 1)
            read_feature(header, bit, read_section(&data, file));
    return nullptr;
}

void perf_header_note(struct perf_header *header, struct bytes record)
{
    uint32_t type = perf_record_head(record).type;
    struct cursor in = cursor_at(record, sizeof(struct perf_event_header)), ahead = in;
    if (type == PERF_TOOL_ATTRIBUTES) {
        cursor_u32(&ahead);
        struct bytes attributes = cursor_take(&in, cursor_u32(&ahead) ?: PERF_ATTR_SIZE_VER0);
        add_event(header, attributes, rest_of(&in));
    } else if (type == PERF_TOOL_BUILD_ID) {
        add_build_id(header, record);
    } else if (type == PERF_TOOL_FEATURE) {
        uint64_t feature = cursor_u64(&in);
        read_feature(header, feature, rest_of(&in));
    } else if (type == PERF_TOOL_EVENT_UPDATE && cursor_u64(&in) == UPDATE_OF_NAME) {
        uint32_t index = map_get(&header->event_by_id, cursor_u64(&in));
        if (index != NONE)
            header->events.items[index].name = keep_text(header, rest_of(&in));
    }
}

void perf_header_deinit(struct perf_header *header)
{
    vector_deinit(&header->events);
    map_deinit(&header->event_by_id);
    intern_table_deinit(&header->paths);
    vector_deinit(&header->build_ids);
    arena_deinit(&header->strings);
}

/* A word of a sample that follows those fields; or of any other record, that they follow. */
static uint64_t word_beside(struct bytes record, bool is_sample, uint64_t fields)
{
    size_t distance = WORD * (1 + (size_t)__builtin_popcountll(fields));
    struct cursor in = cursor_at(record, is_sample ? distance : record.size - distance);
    return cursor_u64(&in);
}

uint32_t perf_header_event_of(const struct perf_header *header, struct bytes record)
{
    if (header->events.count < 2)
        return header->events.count ? 0 : NONE;
    /* perf puts the ID in one place for all the events of a file. */
    const struct perf_event_attr *first = &header->events.items[0].attributes;
    bool is_sample = perf_record_head(record).type == PERF_RECORD_SAMPLE;
    uint64_t type = first->sample_type;
    if (!(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) || !(is_sample || first->sample_id_all))
        return 0;
    uint64_t beside = is_sample
                          ? PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR
                          : PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
    uint64_t id = word_beside(record, is_sample, type & PERF_SAMPLE_IDENTIFIER ? 0 : type & beside);
    return id ? map_get(&header->event_by_id, id) : 0;
}

uint64_t perf_header_time_of(const struct perf_header *header, uint32_t event, struct bytes record)
{
    const struct perf_event_attr *layout = &header->events.items[event].attributes;
    bool is_sample = perf_record_head(record).type == PERF_RECORD_SAMPLE;
    if (!(layout->sample_type & PERF_SAMPLE_TIME) || !(is_sample || layout->sample_id_all))
        return 0;
    uint64_t beside = is_sample ? PERF_SAMPLE_IP | PERF_SAMPLE_TID
                                : PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
    uint64_t time =
        word_beside(record, is_sample, layout->sample_type & (beside | PERF_SAMPLE_IDENTIFIER));
    return time == UINT64_MAX ? 0 : time;
}

struct bytes perf_header_build_id(struct perf_header *header, const char *path)
{
    return intern_has(&header->paths, path)
               ? header->build_ids.items[intern_string(&header->paths, path)]
               : (struct bytes){};
}
