/* For AArch64. It has a frame pointer at the bottom of its frame, and no other clue. */
    .globl endless
    .type endless, %function
endless:
    sub sp, sp, 96
    mov x9, sp
    stp x29, x30, [x9]
    mov x29, x9
1:  b 1b
    .size endless, . - endless
    .section .note.GNU-stack, "", %progbits
