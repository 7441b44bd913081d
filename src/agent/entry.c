#include "agent/entry.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/arch.h"

#define MOST_INTERPRETERS 4
#define LONGEST_LINE 256

const char *environment_value(char *const *environment, const char *name)
{
    size_t length = strlen(name);
    for (; environment && *environment; environment++)
        if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
            return *environment + length + 1;
    return nullptr;
}

const char *program_search_path(void)
{
    return environment_value(environ, "PATH") ?: "/bin:/usr/bin";
}

static bool read_at(long file, void *out, size_t size, uint64_t offset)
{
    return KERNEL(SYS_pread64, file, out, size, offset) == (long)size;
}

static enum program_kind kind_of_elf(long file, const Elf64_Ehdr *header)
{
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != UNWIND_ELF_MACHINE)
        return PROGRAM_FOREIGN;
    Elf64_Phdr part = {};
    char loader[LONGEST_LINE] = {};
    for (size_t i = 0; i < header->e_phnum; i++) {
        if (!read_at(file, &part, sizeof part, header->e_phoff + i * sizeof part))
            return PROGRAM_OPEN;
        if (part.p_type == PT_INTERP &&
            read_at(file, loader, MIN(part.p_filesz, sizeof loader - 1), part.p_offset))
            return strstr(loader, "ld-musl") ? PROGRAM_MUSL : PROGRAM_OPEN;
    }
    return PROGRAM_STATIC;
}

static bool changes_identity(const char *path, const struct stat *status)
{
    return ((status->st_mode & S_ISUID) && status->st_uid != KERNEL(SYS_getuid)) ||
           ((status->st_mode & S_ISGID) && status->st_gid != KERNEL(SYS_getgid)) ||
           (KERNEL(SYS_getxattr, path, "security.capability") > 0 && KERNEL(SYS_getuid) != 0);
}

static bool is_runnable(const char *path, struct stat *status)
{
    return kernel_stat(path, status) == 0 && S_ISREG(status->st_mode) &&
           kernel_access(path, X_OK) == 0;
}

static enum program_kind kind_of_file(const char *path, int depth)
{
    struct stat status = {};
    if (depth > MOST_INTERPRETERS || !is_runnable(path, &status))
        return PROGRAM_OPEN;
    union {
        Elf64_Ehdr header;
        char line[LONGEST_LINE];
    } start = {.line = {}};
    long file = kernel_open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    enum program_kind kind = PROGRAM_OPEN;
    if (file >= 0) {
        KERNEL(SYS_read, file, &start, sizeof start - 1);
        if (memcmp(start.line, ELFMAG, SELFMAG) == 0)
            kind = kind_of_elf(file, &start.header);
        KERNEL(SYS_close, file);
    }
    if (memcmp(start.line, "#!", 2) == 0) {
        char *interpreter = start.line + 2 + strspn(start.line + 2, " \t");
        interpreter[strcspn(interpreter, " \t\n")] = '\0';
        return kind_of_file(interpreter, depth + 1);
    }
    return kind == PROGRAM_OPEN && changes_identity(path, &status) ? PROGRAM_PRIVILEGED : kind;
}

enum program_kind program_kind_of(const char *name, const char *search_path)
{
    if (!search_path || strchr(name, '/'))
        return kind_of_file(name, 0);
    size_t name_size = strlen(name) + 1;
    for (const char *folder = search_path;; folder++) {
        size_t length = strcspn(folder, ":");
        if (length + name_size < PATH_MAX) {
            char path[length + 1 + name_size];
            struct stat status = {};
            *(char *)mempcpy(path, folder, length) = '/';
            memcpy(path + length + (length > 0), name, name_size);
            if (is_runnable(path, &status))
                return kind_of_file(path, 0);
        }
        folder += length;
        if (!*folder)
            return PROGRAM_OPEN;
    }
}
