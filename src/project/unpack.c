#include "project/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/statvfs.h>
#include <zstd.h>

#include "base/file.h"
#include "base/intern.h"
#include "base/text.h"
#include "result/folder.h"

#define MOST_ENTRIES 20000
#define MOST_DEPTH 64
/* Results shrink by far less than this, so a small file cannot fill a disk. */
#define MOST_EXPANSION 100
#define ALWAYS_ALLOWED_BYTES ((uint64_t)512 * MIB)
#define MOST_BYTES ((uint64_t)64 * KIB * MIB)
#define READ_SIZE (128 * KIB)

#define ZSTD_FILE_MAGIC "\x28\xb5\x2f\xfd"
#define COPY_AGAIN "Copy it again, or make it again: dwell archive -r DIR"

struct unpacker {
    const char *name;
    struct mapped_file file;
    struct archive *tar;
    char *top;
    struct intern_table paths; /* with the folders that they imply */
    uint64_t entry_count, byte_count;
    bool has_recording;

    /* The current file. */
    struct archive_entry *entry;
    const char *part; /* its path in the result; null at the end */
};

static bool has_start(struct bytes file, const char *magic)
{
    return file.size >= strlen(magic) && memcmp(file.data, magic, strlen(magic)) == 0;
}

static struct error *damaged(const struct unpacker *unpacker)
{
    return error_new("%s is damaged, or is not a Dwell archive (%s).\n" COPY_AGAIN, unpacker->name,
                     archive_error_string(unpacker->tar) ?: "it ends early");
}

/* Needs only the blocks' headers, so a broken copy is refused before anything is unpacked. */
static bool frames_are_whole(struct bytes file)
{
    for (size_t at = 0, size; at < file.size; at += size) {
        size = ZSTD_findFrameCompressedSize(file.data + at, file.size - at);
        if (ZSTD_isError(size))
            return false;
    }
    return true;
}

static struct error *check_kind(struct bytes file, const char *name)
{
    if (!file.size)
        return error_new("%s is empty.\n" COPY_AGAIN, name);
    if (has_start(file, "PERFILE2") || has_start(file, "2ELIFREP"))
        return error_new("%s is a perf.data file.\nMake a result of it first: dwell import %s",
                         name, name);
    if (is_vtune_file(name) && !has_start(file, ZSTD_FILE_MAGIC))
        return foreign_result(name, "part of a VTune result");
    if (!has_start(file, ZSTD_FILE_MAGIC))
        return error_new("%s is not a Dwell result or archive.\n"
                         "Name the folder that dwell collect made, or the file that dwell archive "
                         "made. If another tool packed it, unpack it with that tool first.",
                         name);
    if (!frames_are_whole(file))
        return error_new("%s is cut short or damaged.\n" COPY_AGAIN, name);
    return nullptr;
}

static struct error *unpacker_init(struct unpacker *unpacker, const char *path, const char *name)
{
    *unpacker = (struct unpacker){.name = name};
    TRY(mapped_file_init(&unpacker->file, path));
    struct bytes file = unpacker->file.bytes;
    TRY(check_kind(file, name));
    unpacker->tar = archive_read_new();
    archive_read_support_filter_zstd(unpacker->tar);
    archive_read_support_format_tar(unpacker->tar);
    if (archive_read_open_memory(unpacker->tar, file.data, file.size) != ARCHIVE_OK)
        return damaged(unpacker);
    return nullptr;
}

static void unpacker_deinit(struct unpacker *unpacker)
{
    archive_read_free(unpacker->tar);
    mapped_file_deinit(&unpacker->file);
    intern_table_deinit(&unpacker->paths);
    free(unpacker->top);
}

static struct error *refused(const struct unpacker *unpacker, const char *path, const char *why)
{
    AUTO_BUFFER struct buffer printable = {};
    text_make_printable(&printable, path);
    return error_new("%s is refused: its entry %.200s %s.\n"
                     "An archive holds only the files and folders of one result. "
                     "Ask for one made by: dwell archive -r DIR",
                     unpacker->name, buffer_as_string(&printable), why);
}

static struct error *too_large(const struct unpacker *unpacker, uint64_t limit, const char *unit)
{
    return error_new("%s is over the limit of %" PRIu64 " %s.\n"
                     "Copy the result's folder instead, which has no limits.",
                     unpacker->name, limit, unit);
}

/* Sets `part` to the path below the top folder, which is empty for that folder itself. */
static struct error *admit_path(struct unpacker *unpacker, const char *path)
{
    AUTO_FREE char *framed = string_format("/%s/", path);
    if (*path == '/' || strstr(framed, "/../"))
        return refused(unpacker, path, "leads out of the result");
    size_t top_length = strcspn(path, "/");
    if (!unpacker->top)
        unpacker->top = string_copy_part(path, top_length);
    if (top_length != strlen(unpacker->top) || !starts_with(path, unpacker->top))
        return refused(unpacker, path, "is outside the result's folder");

    AUTO_FREE char *part = path_join("", path + top_length + strspn(path + top_length, "/"));
    size_t depth = 0;
    for (const char *slash = part; (slash = strchr(slash, '/')); slash++) {
        if (++depth >= MOST_DEPTH)
            return too_large(unpacker, MOST_DEPTH, "levels of folders");
        intern(&unpacker->paths, part, (size_t)(slash - part));
    }
    if (archive_entry_filetype(unpacker->entry) == AE_IFREG) {
        if (!*part)
            return refused(unpacker, path, "is outside the result's folder");
        if (intern_has(&unpacker->paths, part))
            return refused(unpacker, path, "is there twice");
    }
    unpacker->part = interned(&unpacker->paths, intern_string(&unpacker->paths, part));
    return nullptr;
}

static struct error *admit_entry(struct unpacker *unpacker)
{
    struct archive_entry *entry = unpacker->entry;
    const char *path = archive_entry_pathname(entry) ?: "";
    mode_t type = archive_entry_filetype(entry);
    if (archive_entry_hardlink(entry) || type == AE_IFLNK)
        return refused(unpacker, path, "is a link");
    if (type != AE_IFREG && type != AE_IFDIR)
        return refused(unpacker, path, "is a device or a pipe");
    TRY(admit_path(unpacker, path));
    unpacker->entry_count++;
    if (MAX(unpacker->entry_count, unpacker->paths.values.count) > MOST_ENTRIES)
        return too_large(unpacker, MOST_ENTRIES, "files and folders");
    uint64_t size = (uint64_t)archive_entry_size(entry);
    uint64_t limit =
        MIN(ALWAYS_ALLOWED_BYTES + MOST_EXPANSION * unpacker->file.bytes.size, MOST_BYTES);
    if (size > limit - unpacker->byte_count)
        return too_large(unpacker, limit / MIB, "MiB unpacked, for an archive of its size");
    unpacker->byte_count += size;
    return nullptr;
}

static bool is_at_recording(const struct unpacker *unpacker)
{
    return unpacker->part && result_recording_number(unpacker->part) != NONE;
}

static struct error *next_file(struct unpacker *unpacker)
{
    int status;
    /* A warning is about a name that is not in the locale's encoding; its bytes are kept. */
    while ((status = archive_read_next_header(unpacker->tar, &unpacker->entry)) == ARCHIVE_OK ||
           status == ARCHIVE_WARN) {
        TRY(admit_entry(unpacker));
        if (archive_entry_filetype(unpacker->entry) != AE_IFREG)
            continue;
        unpacker->has_recording |= is_at_recording(unpacker);
        return nullptr;
    }
    unpacker->part = nullptr;
    if (status != ARCHIVE_EOF)
        return damaged(unpacker);
    if (!unpacker->has_recording)
        return error_new("%s is not a Dwell archive: it has no " RESULT_RECORDING
                         ".\nMake one with: dwell archive -r DIR",
                         unpacker->name);
    return nullptr;
}

/* Appends the next piece of the current file; nothing at its end. */
static struct error *read_piece(struct unpacker *unpacker, struct buffer *out)
{
    vector_reserve(out, READ_SIZE);
    ssize_t size = archive_read_data(unpacker->tar, out->items + out->count, READ_SIZE);
    if (size < 0)
        return damaged(unpacker);
    out->count += (size_t)size;
    return nullptr;
}

static struct error *cannot_unpack(const struct unpacker *unpacker)
{
    return error_from_errno("cannot unpack %s from %s", unpacker->part, unpacker->name);
}

static struct error *write_file(struct unpacker *unpacker, const char *folder)
{
    struct statvfs disk;
    uint64_t size = (uint64_t)archive_entry_size(unpacker->entry);
    if (statvfs(folder, &disk) == 0 && disk.f_blocks && size > disk.f_bavail * disk.f_frsize) {
        errno = ENOSPC;
        return cannot_unpack(unpacker);
    }
    AUTO_FREE char *path = path_within(folder, unpacker->part);
    AUTO_FREE char *parent = path_folder(path);
    TRY(folder_make(parent, 0777));
    AUTO_CLOSE int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                     (archive_entry_perm(unpacker->entry) & 0066) | 0600);
    if (descriptor < 0)
        return cannot_unpack(unpacker);
    AUTO_BUFFER struct buffer piece = {};
    do {
        piece.count = 0;
        TRY(read_piece(unpacker, &piece));
        if (!file_write_all(descriptor, buffer_bytes(&piece)))
            return cannot_unpack(unpacker);
    } while (piece.count);
    /* Dates tell a changed source from its binary. The recording's tells the newest result. */
    struct timespec date = {.tv_sec = archive_entry_mtime(unpacker->entry)};
    if (!is_at_recording(unpacker))
        futimens(descriptor, (struct timespec[]){date, date});
    return nullptr;
}

struct error *unpack_archive(const char *path, const char *folder)
{
    CLEANUP(unpacker_deinit) struct unpacker unpacker;
    TRY(unpacker_init(&unpacker, path, path));
    TRY(next_file(&unpacker));
    while (unpacker.part)
        TRY(write_file(&unpacker, folder) ?: next_file(&unpacker));
    return nullptr;
}

struct error *peek_into_archive(const char *path, recording_visitor *visit, void *context,
                                bool *has_names)
{
    CLEANUP(unpacker_deinit) struct unpacker unpacker;
    TRY(unpacker_init(&unpacker, path, path));
    AUTO_BUFFER struct buffer recording = {};
    *has_names = false;
    do {
        TRY(next_file(&unpacker));
        *has_names = intern_has(&unpacker.paths, RESULT_NAMES);
        if (!is_at_recording(&unpacker))
            continue;
        recording.count = 0;
        for (size_t before = SIZE_MAX; recording.count != before;) {
            before = recording.count;
            TRY(read_piece(&unpacker, &recording));
        }
        visit(context, buffer_bytes(&recording));
    } while (unpacker.part && !(*has_names && unpacker.has_recording &&
                                !starts_with(unpacker.part, RESULT_DATA "/")));
    return nullptr;
}

struct error *check_archive(const char *path, const char *name)
{
    CLEANUP(unpacker_deinit) struct unpacker unpacker;
    TRY(unpacker_init(&unpacker, path, name));
    do
        TRY(next_file(&unpacker));
    while (unpacker.part);
    return nullptr;
}
