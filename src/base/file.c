#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <libgen.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/text.h"

static uintptr_t page_size;

/* A build may truncate a binary while we have it mapped. That must not end the collection. */
static void replace_missing_page(int number, siginfo_t *info, [[maybe_unused]] void *context)
{
    char *page = (char *)info->si_addr - ((uintptr_t)info->si_addr & (page_size - 1));
    if (info->si_code != BUS_ADRERR ||
        mmap(page, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
             0) == MAP_FAILED) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

static void guard_mappings(void)
{
    page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    struct sigaction action = {.sa_sigaction = replace_missing_page, .sa_flags = SA_SIGINFO};
    sigaction(SIGBUS, &action, nullptr);
}

struct error *mapped_file_init(struct mapped_file *file, const char *path)
{
    static pthread_once_t guarded = PTHREAD_ONCE_INIT;
    pthread_once(&guarded, guard_mappings);

    *file = (struct mapped_file){};
    /* Opening a device can have effects, so look first. */
    if (stat(path, &file->status) == 0 && !S_ISREG(file->status.st_mode))
        return error_new("%s is not a regular file.", path);
    AUTO_CLOSE int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0 || fstat(descriptor, &file->status) != 0)
        return error_from_errno("cannot read %s", path);
    size_t size = (size_t)file->status.st_size;
    if (!size)
        return nullptr;
    /* Writable, because libelf may convert headers in place. */
    void *data =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, descriptor, 0);
    if (data == MAP_FAILED)
        return error_from_errno("cannot read %s", path);
    file->bytes = (struct bytes){data, size};
    return nullptr;
}

void mapped_file_deinit(struct mapped_file *file)
{
    if (file->bytes.size)
        munmap((void *)file->bytes.data, file->bytes.size);
    file->bytes = (struct bytes){};
}

bool file_read(const char *path, struct buffer *out)
{
    AUTO_CLOSE int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    ssize_t size;
    do {
        vector_reserve(out, 4 * KIB);
        size = read(descriptor, out->items + out->count, out->capacity - out->count);
        out->count += (size_t)MAX(size, 0);
    } while (size > 0);
    return size == 0;
}

char *file_read_text(const char *path_format, ...)
{
    va_list arguments;
    va_start(arguments, path_format);
    AUTO_FREE char *path = string_vformat(path_format, arguments);
    va_end(arguments);

    struct buffer text = {};
    if (!file_read(path, &text)) {
        vector_deinit(&text);
        return nullptr;
    }
    if (text.count && vector_last(&text) == '\n')
        text.count--;
    return buffer_as_string(&text);
}

/* Reading stops at the line: cpuinfo can be slow. */
char *file_read_field(const char *key, const char *path_format, ...)
{
    va_list arguments;
    va_start(arguments, path_format);
    AUTO_FREE char *path = string_vformat(path_format, arguments);
    va_end(arguments);

    FILE *file = fopen(path, "re");
    AUTO_FREE char *line = nullptr;
    char *value = nullptr;
    for (size_t size = 0; file && !value && getline(&line, &size, file) > 0;) {
        if (starts_with(line, key)) {
            const char *start = line + strlen(key) + strspn(line + strlen(key), "\t :=\"");
            value = string_copy_part(start, strcspn(start, "\"\n"));
        }
    }
    if (file)
        fclose(file);
    return value;
}

bool file_write_all(int descriptor, struct bytes bytes)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t written = write(descriptor, bytes.data + done, bytes.size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(written, 0);
    }
    return true;
}

char *file_draft_path(const char *path)
{
    return string_format("%s.%d-%" PRIx64 ".tmp", path, getpid(), clock_now());
}

struct error *file_replace(const char *path, const struct bytes *parts, size_t count, mode_t mode)
{
    AUTO_FREE char *draft = file_draft_path(path);
    int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor < 0)
        return error_from_errno("cannot write %s", path);
    struct error *error = nullptr;
    for (size_t i = 0; i < count && !error; i++)
        if (!file_write_all(descriptor, parts[i]))
            error = error_from_errno("cannot write %s", path);
    /* Network file systems report a full disk only on close. */
    if (close(descriptor) != 0 && !error)
        error = error_from_errno("cannot write %s", path);
    if (!error && rename(draft, path) != 0)
        error = error_from_errno("cannot write %s", path);
    if (error)
        unlink(draft);
    return error;
}

struct error *folder_make(const char *path, mode_t mode)
{
    AUTO_FREE char *partial = string_format("%s/", path);
    for (char *slash = strchr(partial + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(partial, mode) != 0 && !is_folder(partial))
            return error_from_errno("cannot make the folder %s", partial);
        *slash = '/';
    }
    return nullptr;
}

static int remove_entry(const char *path, const struct stat *, [[maybe_unused]] int kind,
                        struct FTW *)
{
    remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

string_vector folder_list(const char *path)
{
    string_vector names = {};
    struct dirent **entries = nullptr;
    int count = scandir(path, &entries, nullptr, versionsort);
    for (int i = 0; i < count; i++) {
        if (strcmp(entries[i]->d_name, ".") != 0 && strcmp(entries[i]->d_name, "..") != 0)
            vector_push(&names, string_copy(entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return names;
}

bool is_folder(const char *path)
{
    int number = errno;
    struct stat status;
    bool found = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    errno = number;
    return found;
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_folder(const char *path)
{
    AUTO_FREE char *copy = string_copy(path);
    return string_copy(dirname(copy));
}

char *path_within(const char *folder, const char *path)
{
    bool stands_alone = *path == '/' || !*folder || strcmp(folder, ".") == 0;
    return stands_alone ? string_copy(path) : string_format("%s/%s", folder, path);
}

char *path_join(const char *folder, const char *path)
{
    char *joined = path_within(folder, path);
    char *root = joined + (*joined == '/'), *floor = root, *end = root;
    for (const char *part = root; *part;) {
        size_t length = strcspn(part, "/");
        const char *next = part + length + (part[length] == '/');
        bool is_up = length == 2 && part[0] == '.' && part[1] == '.';
        if (is_up && end > floor) {
            char *slash = memrchr(floor, '/', (size_t)(end - floor));
            end = slash ? slash : floor;
        } else if (length && !(length == 1 && *part == '.')) {
            if (end > root)
                *end++ = '/';
            end = (char *)memmove(end, part, length) + length;
            floor = is_up ? end : floor;
        }
        part = next;
    }
    *end = '\0';
    return joined;
}

char *user_file_path(enum user_folder folder, const char *name)
{
    const char *base = getenv(folder == USER_CACHE ? "XDG_CACHE_HOME" : "XDG_STATE_HOME");
    if (base && *base == '/')
        return string_format("%s/dwell/%s", base, name);
    /* Under sudo, HOME may still be another user's. */
    const char *home = getenv("HOME");
    struct stat status;
    if (!home || stat(home, &status) != 0 || status.st_uid != geteuid())
        return nullptr;
    return string_format("%s/%s/dwell/%s", home, folder == USER_CACHE ? ".cache" : ".local/state",
                         name);
}

struct error *user_file_replace(const char *path, const struct bytes *parts, size_t count)
{
    AUTO_FREE char *folder = path_folder(path);
    TRY(folder_make(folder, 0700));
    return file_replace(path, parts, count, 0600);
}
