/*
 * The kernel, without the C library. Sanitizers and other preloaded libraries replace its
 * functions, and errno is the program's.
 */
#pragma once

#include <sys/syscall.h>
#include <ucontext.h>

#include "unwind/rule.h"

/* Gives minus the error's number on failure. */
static inline long kernel_call(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}
#define KERNEL_PADDED(number, a, b, c, d, e, f, ...)                                               \
    kernel_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define KERNEL(...) KERNEL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0)

static inline void copy_bytes(void *to, uint64_t from, size_t size)
{
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

static inline void read_registers(const ucontext_t *context, uint64_t *registers)
{
    static const uint8_t places[REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
    };
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        registers[i] = (uint64_t)context->uc_mcontext.gregs[places[i]];
}

#define ACTION_HAS_RESTORER 0x04000000

struct kernel_action {
    void *handler;
    uint64_t flags;
    void (*restorer)(void);
    uint64_t mask;
};

/* Unwinders know a signal frame by these very bytes, if no table covers the one before. */
#define DEFINE_SIGNAL_RETURN(name)                                                                 \
    __asm__(".pushsection .text\nnop\n" #name ": movq $15, %rax\nsyscall\n.popsection");           \
    __attribute__((visibility("hidden"))) void name(void)

/* Binds a function to its first version, which every glibc has. */
#define USE_OLDEST(name) __asm__(".symver " #name "," #name "@GLIBC_2.2.5")
