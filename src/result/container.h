/* The envelope of every stored file: a header, then checksummed chunks of records. */
#pragma once

#include <zstd.h>

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/error.h"

#define FORMAT_VERSION 2
#define FILE_MAGIC_SIZE 8
/* Writers end a chunk once it holds this much. */
#define CHUNK_GOAL (512 * KIB)

/* Zeroed, it writes chunks with no header before them. */
struct container_writer {
    struct buffer output;  /* finished bytes, for the caller to take */
    struct buffer records; /* the open chunk */
    VECTOR(size_t) breaks; /* offsets in `records` where the kind of data changes */
    ZSTD_CCtx *compressor;
};

void container_writer_init(struct container_writer *writer, const char *magic);
void container_writer_deinit(struct container_writer *writer);
/* Adds a record, and empties `payload`. */
void container_add(struct container_writer *writer, unsigned type, struct buffer *payload);
/* Adds a record of `head` and then each column as a block, and empties them all. */
void container_add_columns(struct container_writer *writer, unsigned type, struct buffer *head,
                           struct buffer *columns, size_t count);
void container_end_chunk(struct container_writer *writer);

struct container_reader {
    struct cursor file, records;
    struct buffer chunk;
    ZSTD_DCtx *decompressor;
    uint64_t allowance;     /* for the chunks to come, when they are decompressed */
    uint64_t damaged_bytes; /* passed over so far; an unfinished last chunk does not count */
    bool ends_early;
};

bool container_has_magic(struct bytes file, const char *magic);
/* As stored; empty if the file is too short. */
struct bytes container_first_chunk(struct bytes file);

/* `path` is for messages. */
[[nodiscard]] struct error *container_reader_init(struct container_reader *reader,
                                                  struct bytes file, const char *magic,
                                                  const char *path);
void container_reader_deinit(struct container_reader *reader);
/* Gives the next record of a good chunk. The payload lasts until the next call. */
bool container_next(struct container_reader *reader, unsigned *type, struct cursor *payload);
