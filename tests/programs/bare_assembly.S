/* Symbols with no size. The first has an unwind entry; the second has none, and moves the stack. */
    .text
    .globl labelled, untabled
labelled:
    .cfi_startproc
1:  dec %rdi
    jnz 1b
    ret
    .cfi_endproc

untabled:
    push %rbx
    push %rbp
    sub $40, %rsp
    xor %ebp, %ebp
1:  dec %rdi
    jnz 1b
    add $40, %rsp
    pop %rbp
    pop %rbx
    ret
    .section .note.GNU-stack, "", @progbits
