#include "profile/stored_file.h"

#include <errno.h>

#include "base/file.h"
#include "base/text.h"
#include "result/folder.h"

#define RECORD_ABSORBED_SHARE 34

struct loading {
    const char *part, *magic;
    stored_record_reader *read_record;
    void *context;
    bool is_damaged;
};

static struct error *load_one(struct loading *work, const char *folder, struct intern_table *shares)
{
    AUTO_FREE char *path = result_path(folder, work->part);
    CLEANUP(mapped_file_deinit) struct mapped_file file;
    struct error *error = mapped_file_init(&file, path);
    if (error && error->number != ENOENT && error->number != ENOTDIR)
        return error;
    if (failed(error))
        return nullptr;
    if (!container_has_magic(file.bytes, work->magic)) {
        work->is_damaged = true;
        return nullptr;
    }

    struct container_reader reader;
    TRY(container_reader_init(&reader, file.bytes, work->magic, path));
    unsigned type;
    struct cursor payload;
    while (container_next(&reader, &type, &payload)) {
        if (type != RECORD_ABSORBED_SHARE)
            work->is_damaged |= !work->read_record(work->context, type, &payload);
        else if (shares)
            intern_string(shares, cursor_string(&payload));
    }
    work->is_damaged |= reader.damaged_bytes || reader.ends_early;
    container_reader_deinit(&reader);
    return nullptr;
}

string_vector stored_shares(const char *result)
{
    AUTO_FREE char *folder = result_path(result, RESULT_SHARES);
    CLEANUP(string_vector_deinit) string_vector names = folder_list(folder);
    string_vector paths = {};
    vector_for (name, &names)
        if (!ends_with(*name, ".tmp"))
            vector_push(&paths, path_within(folder, *name));
    return paths;
}

struct error *stored_file_load(const char *result, const char *part, const char *magic,
                               stored_record_reader *read_record, void *context,
                               struct absorbed_shares *absorbed, bool *is_damaged)
{
    struct loading work = {part, magic, read_record, context, false};
    TRY(load_one(&work, result, &absorbed->names));
    bool needs_all = work.is_damaged;
    CLEANUP(string_vector_deinit) string_vector shares = stored_shares(result);
    vector_for (share, &shares) {
        if (intern_has(&absorbed->names, path_name(*share)) && !needs_all)
            continue;
        TRY(load_one(&work, *share, nullptr));
        intern_string(&absorbed->names, path_name(*share));
        absorbed->has_unsaved = true;
    }
    *is_damaged = work.is_damaged;
    return nullptr;
}

struct error *stored_file_save(struct container_writer *writer,
                               const struct absorbed_shares *absorbed, const char *result,
                               const char *part)
{
    AUTO_BUFFER struct buffer payload = {};
    for (uint32_t i = 0; i < absorbed->names.values.count; i++) {
        buffer_string(&payload, interned(&absorbed->names, i));
        container_add(writer, RECORD_ABSORBED_SHARE, &payload);
    }
    container_end_chunk(writer);
    AUTO_FREE char *path = result_path(result, part);
    struct bytes contents = buffer_bytes(&writer->output);
    struct error *error = file_replace(path, &contents, 1, 0666);
    container_writer_deinit(writer);
    return error;
}
