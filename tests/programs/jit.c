/*
 * jit map|dump: runs generated code as "first" for 0.2 s, and at the same address as "second" for
 * 0.4 s. With "dump" it then moves that code, and runs it for 0.1 s more; the file is written last.
 */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

/* push %rbp; mov %rsp,%rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret */
static const uint8_t countdown[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff,
                                    0xcf, 0x75, 0xfb, 0x5d, 0xc3};

static FILE *file;
static int is_dump;

static void dump_record(uint32_t type, const uint64_t *fields, size_t count, const char *name)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    size_t tail = name ? strlen(name) + 1 + sizeof countdown : 0;
    uint64_t head[] = {type | (24 + 8 * count + tail) << 32,
                       (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec,
                       (uint64_t)getpid()};
    fwrite(head, sizeof head, 1, file);
    fwrite(fields, 8, count, file);
    if (name) {
        fwrite(name, strlen(name) + 1, 1, file);
        fwrite(countdown, sizeof countdown, 1, file);
    }
}

static void announce(uint64_t start, const char *name)
{
    if (is_dump)
        dump_record(0, (uint64_t[]){start, start, sizeof countdown, 0}, 4, name);
    else
        dprintf(fileno(file), "%lx %zx %s\r\n\n", start, sizeof countdown, name);
}

KEEP void run(void *place, double seconds)
{
    memcpy(place, countdown, sizeof countdown);
    for (double end = thread_seconds() + seconds; thread_seconds() < end;)
        ((void (*)(long))place)(400000);
}

int main(int count, char **arguments)
{
    char path[64];
    is_dump = count > 1 && strcmp(arguments[1], "dump") == 0;
    snprintf(path, sizeof path, is_dump ? "jit-%d.dump" : "/tmp/perf-%d.map", getpid());
    file = fopen(path, "w+");
    if (is_dump) {
        fwrite((uint32_t[10]){0x4a695444, 1, 40, 62, 0, (uint32_t)getpid()}, 40, 1, file);
        mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0);
    }
    char *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uint64_t start = (uint64_t)code;
    announce(start, "first");
    run(code, 0.2);
    announce(start, "second");
    run(code, 0.4);
    if (is_dump) {
        dump_record(1, (uint64_t[]){start + 64, start, start + 64, sizeof countdown, 0}, 5, NULL);
        run(code + 64, 0.1);
    } else {
        unlink(path);
    }
    return fclose(file);
}
