#include "project/pack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <zstd.h>

#include "base/text.h"
#include "project/scratch.h"
#include "project/unpack.h"
#include "result/folder.h"

#define PLAIN_STEM "result"

/* The zstd filter of libarchive 3.6 writes no checksum, and then damage would go unnoticed. */
struct compressor {
    ZSTD_CCtx *context;
    int descriptor;
    int failure; /* errno */
};

static bool compress(struct compressor *compressor, struct bytes bytes, ZSTD_EndDirective directive)
{
    ZSTD_inBuffer in = {bytes.data, bytes.size, 0};
    for (bool is_done = false; !is_done && !compressor->failure;) {
        uint8_t room[64 * KIB];
        ZSTD_outBuffer out = {room, sizeof room, 0};
        size_t pending = ZSTD_compressStream2(compressor->context, &out, &in, directive);
        if (ZSTD_isError(pending))
            compressor->failure = ENOMEM;
        else if (!file_write_all(compressor->descriptor, (struct bytes){room, out.pos}))
            compressor->failure = errno;
        is_done = directive == ZSTD_e_end ? !pending : in.pos == in.size;
    }
    return !compressor->failure;
}

static ssize_t take_block(struct archive *, void *compressor, const void *data, size_t size)
{
    return compress(compressor, (struct bytes){data, size}, ZSTD_e_continue) ? (ssize_t)size : -1;
}

static bool write_member(struct archive *tar, const char *top, const struct member *member)
{
    AUTO_FREE char *path = string_format("%s/%s", top, member->part);
    struct bytes contents = member->file.bytes;
    struct archive_entry *entry = archive_entry_new();
    archive_entry_copy_pathname(entry, path);
    archive_entry_set_mode(entry, AE_IFREG | 0600 | (member->file.status.st_mode & 0044));
    archive_entry_set_size(entry, (la_int64_t)contents.size);
    archive_entry_set_mtime(entry, member->file.status.st_mtime, 0);
    bool is_good = archive_write_header(tar, entry) == ARCHIVE_OK;
    archive_entry_free(entry);
    for (size_t done = 0; is_good && done < contents.size;) {
        ssize_t written = archive_write_data(tar, contents.data + done, contents.size - done);
        is_good = written > 0;
        done += (size_t)written;
    }
    return is_good;
}

/* Leaves errno set on failure. */
static bool write_members(int descriptor, const char *top, const struct members *members)
{
    struct compressor compressor = {ZSTD_createCCtx(), descriptor, 0};
    ZSTD_CCtx_setParameter(compressor.context, ZSTD_c_checksumFlag, 1);
    struct archive *tar = archive_write_new();
    /* This form of tar keeps a name's bytes, whatever its encoding. */
    archive_write_set_format_gnutar(tar);
    /* With no padding after the end mark, a reader that gets there has met the checksum. */
    archive_write_set_bytes_in_last_block(tar, 1);
    bool is_good = archive_write_open(tar, &compressor, nullptr, take_block, nullptr) == ARCHIVE_OK;
    vector_for (member, &members->files)
        is_good = is_good && write_member(tar, top, member);
    is_good &= archive_write_free(tar) == ARCHIVE_OK;
    is_good &= compress(&compressor, (struct bytes){}, ZSTD_e_end);
    ZSTD_freeCCtx(compressor.context);
    errno = compressor.failure ?: EIO;
    return is_good;
}

/* What a listing needs comes first, so that it can stop before the binaries. */
static int rank_of(const struct member *member)
{
    return equal(member->part, RESULT_NAMES)            ? 0
           : starts_with(member->part, RESULT_DATA "/") ? 1
                                                        : 2;
}

static int by_rank(const void *a, const void *b)
{
    const struct member *left = a, *right = b;
    return COMPARE(rank_of(left), rank_of(right)) ?: strcmp(left->part, right->part);
}

static struct error *cannot_write(const char *path)
{
    return error_from_errno("cannot write %s", path);
}

static struct error *write_draft(const char *draft, const char *path, struct members *members,
                                 mode_t mode)
{
    vector_sort(&members->files, by_rank);
    AUTO_FREE char *top = archive_stem(path);
    AUTO_CLOSE int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor < 0 || !write_members(descriptor, top, members) || fsync(descriptor) != 0)
        return cannot_write(path);
    return check_archive(draft, path);
}

static bool is_dots(const char *name)
{
    return !name[strspn(name, ".")];
}

char *archive_stem(const char *result)
{
    AUTO_FREE char *real = is_dots(path_name(result)) ? realpath(result, nullptr) : nullptr;
    char *stem = string_copy(path_name(real ?: result));
    if (ends_with(stem, ARCHIVE_EXTENSION))
        stem[strlen(stem) - strlen(ARCHIVE_EXTENSION)] = '\0';
    if (!is_dots(stem))
        return stem;
    free(stem);
    return string_copy(PLAIN_STEM);
}

struct error *check_archive_is_new(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return nullptr;
    return error_new("%s already exists, and is never overwritten.\n"
                     "Remove it, or name another file: -o FILE",
                     path);
}

struct error *pack_new_archive(const char *path, struct members *members)
{
    mode_t mode = 0666;
    vector_for (member, &members->files) {
        mode_t readers = member->file.status.st_mode & 0044;
        mode &= 0600 | readers | readers >> 1;
    }
    CLEANUP(scratch_deinit) struct scratch draft;
    TRY(scratch_init(&draft, path));
    TRY(write_draft(draft.path, path, members, mode));
    /* Not every file system can rename without replacing, so an empty file claims the name. */
    AUTO_CLOSE int claim = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (claim < 0)
        return cannot_write(path);
    if (rename(draft.path, path) == 0)
        return nullptr;
    struct error *error = cannot_write(path);
    unlink(path);
    return error;
}

struct error *repack_archive(const char *path)
{
    AUTO_FREE char *real = realpath(path, nullptr);
    struct stat status;
    if (!real || stat(real, &status) != 0 || access(real, W_OK) != 0)
        return cannot_write(path);
    CLEANUP(members_deinit) struct members members = {};
    TRY(members_add_result(&members, path));
    CLEANUP(scratch_deinit) struct scratch draft;
    TRY(scratch_init(&draft, real));
    TRY(write_draft(draft.path, path, &members, 0600));
    if (chmod(draft.path, status.st_mode & 0777) != 0 || rename(draft.path, real) != 0)
        return cannot_write(path);
    return nullptr;
}
