#include "remote/receiver.h"

#include "result/folder.h"
#include "result/liveness.h"

#define FILE_HEADER_SIZE (FILE_MAGIC_SIZE + sizeof(uint32_t))

struct error *receiver_init(struct receiver *receiver, const char *result, uint64_t data_limit)
{
    *receiver = (struct receiver){.data_limit = data_limit, .segment = 1};
    AUTO_FREE char *path = result_recording_path(result, 0);
    return recorder_init(&receiver->recorder, path);
}

void receiver_deinit(struct receiver *receiver)
{
    if (receiver->has_begun)
        limiter_deinit(&receiver->limiter);
    recorder_deinit(&receiver->recorder);
    vector_deinit(&receiver->partial);
}

/* Readers here cannot see the target's collector, nor trust its clock. We stand in for it. */
static void add_own_facts(struct buffer *facts)
{
    CLEANUP(arena_deinit) struct arena strings = {};
    struct run_facts own = {};
    liveness_describe_self(&own, &strings);
    buffer_format(facts, "collector_scope%c%s%ccollector_pid%c%llu%ccollector_birth%c%llu%c", 0,
                  own.collector_scope, 0, 0, (unsigned long long)own.collector_pid, 0, 0,
                  (unsigned long long)own.collector_birth, 0);
}

static struct error *begin(struct receiver *receiver, struct bytes file)
{
    CLEANUP(recording_deinit) struct recording head;
    TRY(recording_init_outline(&head, file, receiver->recorder.path));
    CLEANUP(container_reader_deinit) struct container_reader reader;
    TRY(container_reader_init(&reader, file, RECORDING_MAGIC, receiver->recorder.path));
    AUTO_BUFFER struct buffer copy = {};
    unsigned type;
    for (struct cursor in; container_next(&reader, &type, &in);) {
        buffer_append(&copy, in.at, cursor_remaining(&in));
        if (type == RECORD_FACTS)
            add_own_facts(&copy);
        container_add(&receiver->recorder.container, type, &copy);
    }
    container_end_chunk(&receiver->recorder.container);
    limiter_init(&receiver->limiter, &receiver->recorder, &head.facts, receiver->data_limit);
    receiver->has_begun = true;
    return nullptr;
}

static void tell_of_module(const struct receiver *receiver, struct cursor *in)
{
    cursor_varint(in);
    struct module_record module = {.kind = cursor_index(in, MODULE_KIND_COUNT)};
    module.unread = cursor_varint(in);
    module.path = cursor_string(in);
    module.identity = cursor_string(in);
    if (!in->overrun)
        receiver->on_module(receiver->context, &module);
}

/* A segment begins with a chunk, and only whole segments can be compacted. */
static void pass_on(struct receiver *receiver, struct bytes file)
{
    CLEANUP(container_reader_deinit) struct container_reader reader;
    error_destroy(container_reader_init(&reader, file, RECORDING_MAGIC, ""));
    unsigned type;
    for (struct cursor in; container_next(&reader, &type, &in);) {
        uint64_t segment = type == RECORD_SEGMENT ? cursor_varint(&in) : 0;
        if (segment > receiver->segment && !failed(limiter_write(&receiver->limiter)))
            limiter_compact_if_due(&receiver->limiter, receiver->time);
        receiver->segment = MAX(receiver->segment, segment);
        receiver->has_ended |= type == RECORD_END;
        if (type == RECORD_PROGRESS)
            receiver->time = cursor_varint(&in);
        else if (type == RECORD_MODULE)
            tell_of_module(receiver, &in);
    }
    buffer_append(&receiver->recorder.container.output, file.data + FILE_HEADER_SIZE,
                  file.size - FILE_HEADER_SIZE);
}

/* The file's header stays at the start of `partial`, so each chunk reads as a file of its own. */
struct error *receiver_add(struct receiver *receiver, struct bytes bytes)
{
    struct buffer *partial = &receiver->partial;
    buffer_append(partial, bytes.data, bytes.size);
    for (struct bytes chunk; (chunk = container_first_chunk(buffer_bytes(partial))).size;) {
        struct bytes file = {partial->items, (size_t)(chunk.data - partial->items) + chunk.size};
        if (receiver->has_begun)
            pass_on(receiver, file);
        else
            TRY(begin(receiver, file));
        memmove(partial->items + FILE_HEADER_SIZE, partial->items + file.size,
                partial->count - file.size);
        partial->count -= file.size - FILE_HEADER_SIZE;
    }
    return receiver->has_begun ? limiter_write(&receiver->limiter) : nullptr;
}

struct error *receiver_finish(struct receiver *receiver)
{
    return receiver->has_begun ? limiter_finish(&receiver->limiter, receiver->time) : nullptr;
}
