/*
 * The machine code of one module's sampled functions, with its source lines: all that the source,
 * assembly and loop reports need, so that they too work without the binary.
 */
#pragma once

#include "base/buffer.h"
#include "base/intern.h"

/* It holds from `offset` in the piece to the next row. */
struct code_row {
    uint32_t offset, file, line;
};

/* One contiguous part of a function. */
struct code_piece {
    uint64_t start;
    uint32_t size;
    struct buffer bytes; /* empty if only a debug file was found */
    VECTOR(struct code_row) rows;
};

/* What a source file was like at the time of the build. */
struct source_stamp {
    char checksum[48]; /* "md5:" or "xxh128:" and digits; empty if unknown */
    bool was_changed;  /* it was already newer than the binary when it was stamped */
};

struct module_code {
    char *key;
    uint32_t machine; /* ELF's e_machine */
    uint64_t build_date;
    VECTOR(struct code_piece) pieces; /* by start */
    struct intern_table files;        /* paths; 0 is the empty one */
    VECTOR(struct source_stamp) stamps;
};

struct module_code *module_code_create(const char *key);
void module_code_destroy(struct module_code *code);

/* `checksum` may be null. */
uint32_t module_code_add_file(struct module_code *code, const char *path, const char *checksum);
/* Takes the pieces, in any order. Of two with one start, the better parts of each are kept. */
void module_code_add_pieces(struct module_code *code, struct code_piece *pieces, size_t count);

/* These give null where there is none. */
const struct code_piece *module_code_piece_at(const struct module_code *code, uint64_t address);
const struct code_row *code_piece_row_at(const struct code_piece *piece, uint64_t address);
