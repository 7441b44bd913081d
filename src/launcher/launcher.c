/*
 * The tarball's bin/dwell, for systems whose C library is too old. It does what the kernel does for
 * a dynamic program, but with the loader that lies beside the program. To run that loader as a
 * command instead would make /proc/self/exe the loader, and Dwell finds its parts by that.
 */
#include <elf.h>
#include <linux/limits.h>
#include <sys/mman.h>

#include "agent/arch.h"

#define LIBRARY_FOLDER "../lib/dwell/"
#define MOST_SEGMENTS 32
#define PROGRAM "dwell-main"

#if defined(__x86_64__)
#define LOADER "ld-linux-x86-64.so.2"
__asm__(".globl _start\n_start: mov %rsp, %rdi\ncall prepare\njmp *%rax");
#else
#define LOADER "ld-linux-aarch64.so.1"
__asm__(".globl _start\n_start: mov x0, sp\nbl prepare\nmov x16, x0\nbr x16");
#endif

struct image {
    uint64_t base, entry, headers, header_count;
};

static void require(bool condition)
{
    static const char message[] = "dwell: cannot load its parts from " LIBRARY_FOLDER ".\n"
                                  "  Keep the unpacked folder whole, and link to bin/dwell from "
                                  "elsewhere. /proc must be mounted.\n";
    if (!condition) {
        KERNEL(SYS_write, 2, message, sizeof message - 1);
        KERNEL(SYS_exit_group, 127);
    }
}

static void map_segment(long file, const Elf64_Phdr *segment, uint64_t base, uint64_t page)
{
    uint64_t slack = segment->p_vaddr % page, start = base + segment->p_vaddr - slack;
    uint64_t file_end = start + slack + segment->p_filesz;
    int access = (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                 (segment->p_flags & PF_X ? PROT_EXEC : 0) | PROT_READ;
    require(KERNEL(SYS_mprotect, start, slack + segment->p_memsz, access) == 0 &&
            KERNEL(SYS_mmap, start, file_end - start, access, MAP_PRIVATE | MAP_FIXED, file,
                   segment->p_offset - slack) > 0);
    for (; segment->p_memsz > segment->p_filesz && file_end % page; file_end++)
        *(volatile char *)file_end = 0; // NOLINT(performance-no-int-to-ptr)
}

/* Both files are position-independent, and their first segment starts with their headers. */
static struct image map_file(const char *path, uint64_t page)
{
    static Elf64_Ehdr header;
    static Elf64_Phdr segments[MOST_SEGMENTS];
    long file = kernel_open(path, O_RDONLY);
    require(KERNEL(SYS_read, file, &header, sizeof header) == sizeof header &&
            header.e_type == ET_DYN && header.e_phnum <= MOST_SEGMENTS &&
            KERNEL(SYS_pread64, file, segments, sizeof segments, header.e_phoff) ==
                sizeof segments);
    uint64_t size = 0;
    for (const Elf64_Phdr *each = segments; each < segments + header.e_phnum; each++)
        size = each->p_type == PT_LOAD ? each->p_vaddr + each->p_memsz : size;
    long base = KERNEL(SYS_mmap, 0, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    require(base > 0);
    for (const Elf64_Phdr *each = segments; each < segments + header.e_phnum; each++)
        if (each->p_type == PT_LOAD)
            map_segment(file, each, (uint64_t)base, page);
    KERNEL(SYS_close, file);
    return (struct image){base, base + header.e_entry, base + header.e_phoff, header.e_phnum};
}

static uint64_t *auxiliary_value(uint64_t *stack, uint64_t type)
{
    uint64_t *at = stack + 1 + *stack + 1; /* past the count and the arguments */
    while (*at++)
        continue;
    for (; *at != type; at += 2)
        require(*at != AT_NULL);
    return at + 1;
}

/* Gives the address to go on at, with the same stack. */
__attribute__((used)) static uint64_t prepare(uint64_t *stack)
{
    static char path[PATH_MAX + sizeof LIBRARY_FOLDER LOADER];
    long length = kernel_readlink("/proc/self/exe", path, PATH_MAX);
    require(length > 0);
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): the kernel gives at most PATH_MAX
    while (length && path[length - 1] != '/')
        length--;
    uint64_t page = *auxiliary_value(stack, AT_PAGESZ);
    copy_bytes(path + length, (uint64_t)LIBRARY_FOLDER PROGRAM, sizeof LIBRARY_FOLDER PROGRAM);
    struct image program = map_file(path, page);
    copy_bytes(path + length, (uint64_t)LIBRARY_FOLDER LOADER, sizeof LIBRARY_FOLDER LOADER);
    struct image loader = map_file(path, page);
    *auxiliary_value(stack, AT_PHDR) = program.headers;
    *auxiliary_value(stack, AT_PHNUM) = program.header_count;
    *auxiliary_value(stack, AT_ENTRY) = program.entry;
    *auxiliary_value(stack, AT_BASE) = loader.base;
    return loader.entry;
}
