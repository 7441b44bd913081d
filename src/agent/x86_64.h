/* What agent/arch.h needs of x86-64. */
#pragma once

#include <ucontext.h>

#include "unwind/rule.h"

static inline long kernel_call(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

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

/* Only the registers that a caller can still need get their values. */
static inline __attribute__((always_inline)) void read_own_registers(uint64_t *registers)
{
    __asm__ volatile("mov %%rbx, 3 * 8(%0)\nmov %%rbp, 6 * 8(%0)\nmov %%rsp, 7 * 8(%0)\n"
                     "mov %%r12, 12 * 8(%0)\nmov %%r13, 13 * 8(%0)\nmov %%r14, 14 * 8(%0)\n"
                     "mov %%r15, 15 * 8(%0)\nlea 0(%%rip), %%rax\nmov %%rax, 16 * 8(%0)"
                     :
                     : "r"(registers)
                     : "rax", "memory");
}

/* Unwinders know a signal frame by these very bytes, if no table covers the one before. */
#define DEFINE_SIGNAL_RETURN(name)                                                                 \
    __asm__(".pushsection .text\nnop\n" #name ": movq $15, %rax\nsyscall\n.popsection");           \
    __attribute__((visibility("hidden"))) void name(void)

#define LARGEST_PAGE (4 * KIB)
