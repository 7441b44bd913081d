#include "result/container.h"

#include <xxhash.h>

#define CHUNK_MAGIC "DWck"
#define COMPRESSION_LEVEL 1
#define MOST_CHUNK_BYTES (256 * MIB)
/* Real files stay far below this, and a small one then cannot ask for much time or memory. */
#define MOST_EXPANSION 500
#define LEAST_ALLOWANCE (8 * MIB)
/* Smaller columns do not repay a compression table of their own. */
#define LEAST_SEPARATE_BYTES 256

struct chunk_header {
    [[gnu::nonstring]] char magic[4];
    uint32_t checksum; /* of all that follows it */
    uint32_t stored_size, size;
};

static uint32_t chunk_checksum(const uint8_t *chunk, size_t stored_size)
{
    size_t skipped = offsetof(struct chunk_header, stored_size);
    return (uint32_t)XXH3_64bits(chunk + skipped,
                                 sizeof(struct chunk_header) - skipped + stored_size);
}

void container_writer_init(struct container_writer *writer, const char *magic)
{
    *writer = (struct container_writer){};
    uint32_t version = FORMAT_VERSION;
    buffer_append(&writer->output, magic, FILE_MAGIC_SIZE);
    buffer_append(&writer->output, &version, sizeof version);
}

void container_writer_deinit(struct container_writer *writer)
{
    vector_deinit(&writer->output);
    vector_deinit(&writer->records);
    vector_deinit(&writer->breaks);
    ZSTD_freeCCtx(writer->compressor);
}

static size_t varint_size(uint64_t value)
{
    return (size_t)(70 - __builtin_clzll(value | 1)) / 7;
}

void container_add_columns(struct container_writer *writer, unsigned type, struct buffer *head,
                           struct buffer *columns, size_t count)
{
    size_t size = head->count;
    for (size_t i = 0; i < count; i++)
        size += varint_size(columns[i].count) + columns[i].count;
    buffer_varint(&writer->records, type);
    buffer_varint(&writer->records, size);
    buffer_append(&writer->records, head->items, head->count);
    head->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (columns[i].count >= LEAST_SEPARATE_BYTES)
            vector_push(&writer->breaks, writer->records.count);
        buffer_block(&writer->records, buffer_bytes(&columns[i]));
        columns[i].count = 0;
    }
    if (writer->records.count >= CHUNK_GOAL)
        container_end_chunk(writer);
}

void container_add(struct container_writer *writer, unsigned type, struct buffer *payload)
{
    container_add_columns(writer, type, payload, nullptr, 0);
}

/* Each column gets a zstd block, and so statistics, of its own. */
static size_t compress(struct container_writer *writer, void *into, size_t capacity)
{
    if (!writer->compressor)
        writer->compressor = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setPledgedSrcSize(writer->compressor, writer->records.count);
    ZSTD_outBuffer out = {into, capacity, 0};
    ZSTD_inBuffer in = {writer->records.items, 0, 0};
    vector_push(&writer->breaks, writer->records.count);
    vector_for (end, &writer->breaks) {
        in.size = *end;
        ZSTD_EndDirective directive = *end == writer->records.count ? ZSTD_e_end : ZSTD_e_flush;
        /* With room for the worst case, only a lack of memory can fail. */
        if (ZSTD_compressStream2(writer->compressor, &out, &in, directive) != 0)
            abort();
    }
    /* Made-up samples can be so regular that a reader would refuse them. */
    size_t padding = writer->records.count / MOST_EXPANSION;
    if (out.pos >= padding)
        return out.pos;
    uint32_t skippable[] = {ZSTD_MAGIC_SKIPPABLE_START, (uint32_t)padding};
    memset(mempcpy((uint8_t *)into + out.pos, skippable, sizeof skippable), 0, padding);
    return out.pos + sizeof skippable + padding;
}

void container_end_chunk(struct container_writer *writer)
{
    if (!writer->records.count)
        return;
    struct chunk_header header = {CHUNK_MAGIC, .size = (uint32_t)writer->records.count};
    size_t capacity = ZSTD_compressBound(header.size) + 16 * (writer->breaks.count + 1);
    vector_reserve(&writer->output, sizeof header + capacity);
    uint8_t *chunk = writer->output.items + writer->output.count;
    header.stored_size = (uint32_t)compress(writer, chunk + sizeof header, capacity);
    memcpy(chunk, &header, sizeof header);
    header.checksum = chunk_checksum(chunk, header.stored_size);
    memcpy(chunk, &header, sizeof header);
    writer->output.count += sizeof header + header.stored_size;
    writer->records.count = writer->breaks.count = 0;
}

bool container_has_magic(struct bytes file, const char *magic)
{
    struct cursor in = cursor_at(file, FILE_MAGIC_SIZE);
    return cursor_u32(&in) && memcmp(file.data, magic, FILE_MAGIC_SIZE) == 0;
}

struct bytes container_first_chunk(struct bytes file)
{
    struct cursor in = cursor_at(file, FILE_MAGIC_SIZE + sizeof(uint32_t) +
                                           offsetof(struct chunk_header, stored_size));
    uint32_t stored_size = cursor_u32(&in);
    cursor_u32(&in);
    return cursor_take(&in, stored_size);
}

struct error *container_reader_init(struct container_reader *reader, struct bytes file,
                                    const char *magic, const char *path)
{
    *reader = (struct container_reader){.file = cursor_at(file, FILE_MAGIC_SIZE),
                                        .allowance = LEAST_ALLOWANCE + MOST_EXPANSION * file.size};
    uint32_t version = cursor_u32(&reader->file);
    if (!container_has_magic(file, magic))
        return error_new("%s is damaged: it does not start with Dwell's header.\n"
                         "If it is a copy, copy the result again; otherwise collect again.",
                         path);
    if (version > FORMAT_VERSION)
        return error_new("%s is in a newer format (version %u; this Dwell reads up to %u).\n"
                         "Upgrade Dwell to open it.",
                         path, version, FORMAT_VERSION);
    return nullptr;
}

void container_reader_deinit(struct container_reader *reader)
{
    vector_deinit(&reader->chunk);
    ZSTD_freeDCtx(reader->decompressor);
}

enum chunk_state {
    CHUNK_GOOD,
    CHUNK_UNFINISHED,
    CHUNK_DAMAGED,
};

static enum chunk_state read_chunk(struct container_reader *reader)
{
    struct cursor in = reader->file;
    struct chunk_header header;
    if (cursor_remaining(&in) < sizeof header)
        return CHUNK_UNFINISHED;
    memcpy(&header, in.at, sizeof header);
    cursor_take(&in, sizeof header);
    if (memcmp(header.magic, CHUNK_MAGIC, sizeof header.magic) != 0 ||
        MAX(header.size, header.stored_size) > MOST_CHUNK_BYTES)
        return CHUNK_DAMAGED;
    struct bytes stored = cursor_take(&in, header.stored_size);
    if (in.overrun)
        return CHUNK_UNFINISHED;
    if (header.checksum != chunk_checksum(reader->file.at, stored.size) ||
        header.size > reader->allowance)
        return CHUNK_DAMAGED;
    reader->allowance -= header.size;

    if (!reader->decompressor)
        reader->decompressor = ZSTD_createDCtx();
    vector_reserve(&reader->chunk, header.size);
    if (ZSTD_decompressDCtx(reader->decompressor, reader->chunk.items, header.size, stored.data,
                            stored.size) != header.size)
        return CHUNK_DAMAGED;
    reader->records = cursor_over((struct bytes){reader->chunk.items, header.size});
    reader->file = in;
    return CHUNK_GOOD;
}

static bool next_chunk(struct container_reader *reader)
{
    while (cursor_remaining(&reader->file)) {
        enum chunk_state state = read_chunk(reader);
        if (state == CHUNK_GOOD)
            return true;
        size_t rest = cursor_remaining(&reader->file);
        const uint8_t *next =
            memmem(reader->file.at + 1, rest - 1, CHUNK_MAGIC, strlen(CHUNK_MAGIC));
        size_t skipped = next ? (size_t)(next - reader->file.at) : rest;
        /* A killed collector leaves half a chunk. All that came before it is good. */
        if (next || state == CHUNK_DAMAGED)
            reader->damaged_bytes += skipped;
        else
            reader->ends_early = true;
        cursor_take(&reader->file, skipped);
    }
    return false;
}

bool container_next(struct container_reader *reader, unsigned *type, struct cursor *payload)
{
    while (cursor_remaining(&reader->records) || next_chunk(reader)) {
        size_t rest = cursor_remaining(&reader->records);
        *type = cursor_index(&reader->records, UINT32_MAX);
        *payload = cursor_over(cursor_block(&reader->records));
        if (!reader->records.overrun)
            return true;
        reader->damaged_bytes += rest;
    }
    return false;
}
