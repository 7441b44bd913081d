#include "profile/stored_file.h"

#include <errno.h>

#include "base/file.h"
#include "result/folder.h"

struct error *stored_file_load(const char *result, const char *part, const char *magic,
                               stored_record_reader *read_record, void *context, bool *is_damaged)
{
    *is_damaged = false;
    AUTO_FREE char *path = result_path(result, part);
    CLEANUP(mapped_file_deinit) struct mapped_file file;
    struct error *error = mapped_file_init(&file, path);
    if (error && error->number != ENOENT)
        return error;
    if (failed(error))
        return NULL;
    *is_damaged = !container_has_magic(file.bytes, magic);
    if (*is_damaged)
        return NULL;

    struct container_reader reader;
    TRY(container_reader_init(&reader, file.bytes, magic, path));
    unsigned type;
    struct cursor payload;
    while (container_next(&reader, &type, &payload))
        *is_damaged |= !read_record(context, type, &payload);
    *is_damaged |= reader.damaged_bytes || reader.ends_early;
    container_reader_deinit(&reader);
    return NULL;
}

struct error *stored_file_save(struct container_writer *writer, const char *result,
                               const char *part)
{
    container_end_chunk(writer);
    AUTO_FREE char *path = result_path(result, part);
    struct bytes contents = buffer_bytes(&writer->output);
    struct error *error = file_replace(path, &contents, 1, 0666);
    container_writer_deinit(writer);
    return error;
}
