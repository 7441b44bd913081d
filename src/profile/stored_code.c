#include "profile/stored_code.h"

#include "base/parallel.h"
#include "result/folder.h"

#define CODE_MAGIC "DWELLCOD"

enum {
    RECORD_CODE_MODULE = 1,
    RECORD_CODE_PIECES,
};

struct module_code *stored_code_for(struct stored_code *store, const char *key)
{
    uint32_t index = intern_string(&store->keys, key);
    if (index == store->modules.count)
        vector_push(&store->modules, module_code_create(key));
    return store->modules.items[index];
}

static void write_module(struct container_writer *writer, const struct module_code *code)
{
    AUTO_BUFFER struct buffer out = {};
    buffer_string(&out, code->key);
    buffer_varint(&out, code->machine);
    buffer_varint(&out, code->build_date);
    buffer_varint(&out, code->stamps.count - 1);
    for (uint32_t i = 1; i < code->stamps.count; i++) {
        buffer_string(&out, interned(&code->files, i));
        buffer_string(&out, code->stamps.items[i].checksum);
        buffer_varint(&out, code->stamps.items[i].was_changed);
    }
    container_add(writer, RECORD_CODE_MODULE, &out);
}

static void write_pieces(struct container_writer *writer, const struct module_code *code)
{
    AUTO_BUFFER struct buffer head = {};
    struct buffer columns[2] = {};
    vector_for (piece, &code->pieces) {
        uint64_t fields[] = {piece->start, piece->size, piece->bytes.count, piece->rows.count};
        buffer_varints(&columns[0], fields, COUNT_OF(fields));
        struct code_row last = {};
        vector_for (row, &piece->rows) {
            buffer_varint(&columns[0], row->offset - last.offset);
            buffer_varint(&columns[0], row->file);
            buffer_signed_varint(&columns[0], (int64_t)row->line - last.line);
            last = *row;
        }
        buffer_append(&columns[1], piece->bytes.items, piece->bytes.count);
        if (columns[1].count >= CHUNK_GOAL || piece == &vector_last(&code->pieces)) {
            buffer_string(&head, code->key);
            container_add_columns(writer, RECORD_CODE_PIECES, &head, columns, COUNT_OF(columns));
        }
    }
    vector_deinit(&columns[0]);
    vector_deinit(&columns[1]);
}

struct saving {
    const struct stored_code *store;
    struct container_writer *parts;
};

static void write_part(void *context, size_t index)
{
    const struct saving *saving = context;
    write_module(&saving->parts[index], saving->store->modules.items[index]);
    write_pieces(&saving->parts[index], saving->store->modules.items[index]);
    container_end_chunk(&saving->parts[index]);
}

struct error *stored_code_save(const struct stored_code *store, const char *result)
{
    AUTO_FREE struct container_writer *parts = allocate(store->modules.count, sizeof *parts);
    parallel_for(store->modules.count, write_part, &(struct saving){store, parts});
    struct container_writer writer;
    container_writer_init(&writer, CODE_MAGIC);
    for (size_t i = 0; i < store->modules.count; i++) {
        buffer_append(&writer.output, parts[i].output.items, parts[i].output.count);
        container_writer_deinit(&parts[i]);
    }
    return stored_file_save(&writer, &store->absorbed, result, RESULT_CODE);
}

/* A module's pieces follow it. A share numbers the module's files in its own way. */
struct reading {
    struct stored_code *store;
    struct module_code *code;
    u32_vector files;
};

static void read_module(struct reading *reading, struct module_code *code, struct cursor *in)
{
    code->machine = (uint32_t)cursor_varint(in) ?: code->machine;
    uint64_t date = cursor_varint(in);
    if (date && (!code->build_date || date < code->build_date))
        code->build_date = date;
    reading->code = code;
    reading->files.count = 1;
    for (uint64_t left = cursor_varint(in); left && !in->overrun; left--) {
        const char *path = cursor_string(in);
        uint32_t file = module_code_add_file(code, path, cursor_string(in));
        code->stamps.items[file].was_changed |= cursor_varint(in) != 0;
        vector_push(&reading->files, file);
    }
}

static void read_pieces(struct reading *reading, struct module_code *code, struct cursor *record)
{
    /* The module's own record was lost. */
    if (code != reading->code)
        reading->files.count = 1;
    struct cursor in = cursor_over(cursor_block(record)), bytes = cursor_over(cursor_block(record));
    AUTO_VECTOR VECTOR(struct code_piece) pieces = {};
    while (cursor_remaining(&in)) {
        struct code_piece piece = {.start = cursor_varint(&in)};
        piece.size = cursor_index(&in, NONE);
        struct bytes own = cursor_take(&bytes, cursor_index(&in, (size_t)piece.size + 1));
        buffer_append(&piece.bytes, own.data, own.size);
        struct code_row row = {};
        for (uint64_t left = cursor_varint(&in); left && !in.overrun; left--) {
            row.offset += (uint32_t)cursor_varint(&in);
            row.file = reading->files.items[cursor_index(&in, reading->files.count)];
            row.line += (uint32_t)cursor_signed_varint(&in);
            vector_push(&piece.rows, row);
        }
        vector_push(&pieces, piece);
    }
    module_code_add_pieces(code, pieces.items, pieces.count);
    if (in.overrun || bytes.overrun)
        cursor_fail(record);
}

static bool read_record(void *context, unsigned type, struct cursor *in)
{
    struct reading *reading = context;
    if (type == RECORD_CODE_MODULE)
        read_module(reading, stored_code_for(reading->store, cursor_string(in)), in);
    else if (type == RECORD_CODE_PIECES)
        read_pieces(reading, stored_code_for(reading->store, cursor_string(in)), in);
    return !in->overrun;
}

struct error *stored_code_load(struct stored_code *store, const char *result)
{
    *store = (struct stored_code){};
    struct reading reading = {.store = store};
    vector_push(&reading.files, 0);
    struct error *error = stored_file_load(result, RESULT_CODE, CODE_MAGIC, read_record, &reading,
                                           &store->absorbed, &store->is_damaged);
    vector_deinit(&reading.files);
    return error;
}

void stored_code_deinit(struct stored_code *store)
{
    vector_for (code, &store->modules)
        module_code_destroy(*code);
    vector_deinit(&store->modules);
    intern_table_deinit(&store->keys);
    intern_table_deinit(&store->absorbed.names);
}
