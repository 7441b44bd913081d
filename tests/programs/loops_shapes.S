/* Control flow that compilers make only now and then. Each function counts %rdi down. */
#define FUNCTION(name) .type name, @function; name: .cfi_startproc
#define END(name) .cfi_endproc; .size name, . - name

    .text
FUNCTION(rotated)
    jmp rotated_test
1:  imul %rax, %rax
rotated_test:
    dec %rdi
    jnz 1b
    ret
END(rotated)

FUNCTION(irreducible)
    test $1, %dil
    jz 2f
1:  imul %rax, %rax
2:  imul %rax, %rax
    dec %rdi
    jnz 1b
    ret
END(irreducible)

/* It jumps backward, and has no loop. */
FUNCTION(zigzag)
    jmp 2f
1:  .rept 2000
    imul %rax, %rax
    .endr
    ret
2:  jmp 1b
END(zigzag)

FUNCTION(huge)
    .rept 30000
    imul %rax, %rax
    test %rdi, %rdi
    js 1f
    inc %rdx
1:
    .endr
    dec %rdi
    jnz huge
    ret
END(huge)

/* It jumps over instructions that not every processor has, and bytes that are none. */
FUNCTION(exotic)
    jmp 1f
    vpternlogd $0x96, %zmm1, %zmm2, %zmm3{%k1}{z}
    vpdpbusd (%rax), %zmm17, %zmm30
    vaddph %zmm1, %zmm2, %zmm3
    vpcompressb %zmm1, (%rdi){%k2}
    kmovd %k1, %eax
    vgatherdpd (%rax,%ymm1,8), %zmm2{%k1}
    .byte 0x06
    vpdpbssd %ymm1, %ymm2, %ymm3
1:
#ifdef WIDE
    vaddps %zmm1, %zmm2, %zmm3
#else
    imul %eax, %eax
    imul %eax, %eax
#endif
    dec %rdi
    jnz 1b
    ret
END(exotic)

    .globl main
FUNCTION(main)
    push %rbx
    .cfi_adjust_cfa_offset 8
    mov $40000000, %edi
    call rotated
    mov $20000000, %edi
    call irreducible
    mov $20000, %ebx
main_loop:
    call zigzag
    dec %ebx
    jnz main_loop
    mov $1000, %edi
    call huge
    mov $40000000, %edi
    call exotic
    xor %eax, %eax
    pop %rbx
    .cfi_adjust_cfa_offset -8
    ret
END(main)

    .section .note.GNU-stack, "", @progbits
