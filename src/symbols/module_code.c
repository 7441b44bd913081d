#include "symbols/module_code.h"

#include <stdio.h>

#include "base/sort.h"

struct module_code *module_code_create(const char *key)
{
    struct module_code *code = allocate(1, sizeof *code);
    code->key = string_copy(key);
    module_code_add_file(code, "", nullptr);
    return code;
}

static void piece_deinit(struct code_piece *piece)
{
    vector_deinit(&piece->bytes);
    vector_deinit(&piece->rows);
}

void module_code_destroy(struct module_code *code)
{
    vector_for (piece, &code->pieces)
        piece_deinit(piece);
    vector_deinit(&code->pieces);
    intern_table_deinit(&code->files);
    vector_deinit(&code->stamps);
    free(code->key);
    free(code);
}

uint32_t module_code_add_file(struct module_code *code, const char *path, const char *checksum)
{
    uint32_t id = intern_string(&code->files, path);
    if (id == code->stamps.count)
        vector_extend(&code->stamps, 1);
    if (checksum && *checksum) {
        code->stamps.items[id].was_changed = false;
        snprintf(code->stamps.items[id].checksum, sizeof code->stamps.items->checksum, "%s",
                 checksum);
    }
    return id;
}

static void absorb(struct code_piece *kept, struct code_piece *other)
{
    struct code_piece old = *kept;
    if (other->bytes.count > kept->bytes.count) {
        kept->bytes = other->bytes;
        other->bytes = old.bytes;
    }
    if (other->rows.count > kept->rows.count) {
        kept->rows = other->rows;
        other->rows = old.rows;
    }
    kept->size = MAX(kept->size, other->size);
    piece_deinit(other);
}

void module_code_add_pieces(struct module_code *code, struct code_piece *pieces, size_t count)
{
    for (size_t i = 0; i < count; i++)
        vector_push(&code->pieces, pieces[i]);
    vector_sort_by_leading_key(&code->pieces);
    size_t kept = 0;
    vector_for (piece, &code->pieces) {
        if (kept && code->pieces.items[kept - 1].start == piece->start)
            absorb(&code->pieces.items[kept - 1], piece);
        else
            code->pieces.items[kept++] = *piece;
    }
    code->pieces.count = kept;
}

const struct code_piece *module_code_piece_at(const struct module_code *code, uint64_t address)
{
    size_t before = vector_count_up_to(&code->pieces, start, address);
    const struct code_piece *piece = before ? &code->pieces.items[before - 1] : nullptr;
    return piece && address - piece->start < piece->size ? piece : nullptr;
}

const struct code_row *code_piece_row_at(const struct code_piece *piece, uint64_t address)
{
    size_t before = vector_count_up_to(&piece->rows, offset, address - piece->start);
    return before ? &piece->rows.items[before - 1] : nullptr;
}
