/*
 * The kernel, without the C library. Sanitizers and other preloaded libraries replace its
 * functions, and errno is the program's. Calls give minus the error's number on failure.
 */
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#if defined(__x86_64__)
#include "agent/x86_64.h"
#elif defined(__aarch64__)
#include "agent/aarch64.h"
#endif

#define KERNEL_PADDED(number, a, b, c, d, e, f, ...)                                               \
    kernel_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define KERNEL(...) KERNEL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0)

/* Only x86-64 has calls of these names. */

static inline long kernel_open(const char *path, int flags)
{
    return KERNEL(SYS_openat, AT_FDCWD, path, flags);
}

static inline long kernel_stat(const char *path, struct stat *status)
{
    return KERNEL(SYS_newfstatat, AT_FDCWD, path, status);
}

static inline long kernel_access(const char *path, int mode)
{
    return KERNEL(SYS_faccessat, AT_FDCWD, path, mode);
}

static inline long kernel_readlink(const char *path, char *out, size_t size)
{
    return KERNEL(SYS_readlinkat, AT_FDCWD, path, out, size);
}

#define ACTION_HAS_RESTORER 0x04000000

struct kernel_action {
    void *handler;
    uint64_t flags;
    void (*restorer)(void);
    uint64_t mask;
};
