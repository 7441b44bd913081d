/* What agent/arch.h needs of AArch64. */
#pragma once

#include <ucontext.h>

#include "unwind/rule.h"

static inline long kernel_call(long number, long a, long b, long c, long d, long e, long f)
{
    register long x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = f;
    register long x8 __asm__("x8") = number;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x8)
                     : "memory");
    return x0;
}

/* In assembly, or the compiler would call memcpy, and a sanitizer would check the reads. */
static inline void copy_bytes(void *to, uint64_t from, size_t size)
{
    uint64_t low, high;
    for (; size >= sizeof low + sizeof high; size -= sizeof low + sizeof high)
        __asm__ volatile("ldp %0, %1, [%3], 16\nstp %0, %1, [%2], 16"
                         : "=&r"(low), "=&r"(high), "+r"(to), "+r"(from)
                         :
                         : "memory");
    for (; size; size--)
        __asm__ volatile("ldrb %w0, [%2], 1\nstrb %w0, [%1], 1"
                         : "=&r"(low), "+r"(to), "+r"(from)
                         :
                         : "memory");
}

static inline void read_registers(const ucontext_t *context, uint64_t *registers)
{
    copy_bytes(registers, (uint64_t)context->uc_mcontext.regs, sizeof context->uc_mcontext.regs);
    registers[REGISTER_SP] = context->uc_mcontext.sp;
    registers[REGISTER_PC] = context->uc_mcontext.pc;
}

/* Only the registers that a caller can still need get their values. */
static inline __attribute__((always_inline)) void read_own_registers(uint64_t *registers)
{
    __asm__ volatile("stp x19, x20, [%0, 19 * 8]\nstp x21, x22, [%0, 21 * 8]\n"
                     "stp x23, x24, [%0, 23 * 8]\nstp x25, x26, [%0, 25 * 8]\n"
                     "stp x27, x28, [%0, 27 * 8]\nstp x29, x30, [%0, 29 * 8]\n"
                     "mov x16, sp\nadr x17, .\nstp x16, x17, [%0, 31 * 8]"
                     :
                     : "r"(registers)
                     : "x16", "x17", "memory");
}

/* Unwinders know a signal frame by these very instructions, if no table covers the one before. */
#define DEFINE_SIGNAL_RETURN(name)                                                                 \
    __asm__(".pushsection .text\n.balign 4\nnop\n" #name ": mov x8, 139\nsvc 0\n.popsection");     \
    __attribute__((visibility("hidden"))) void name(void)

/* Kernels are built with pages of 4, 16 or 64 KB. */
#define LARGEST_PAGE (64 * KIB)
