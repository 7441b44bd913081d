/* Takes quick turns under two frames of megabytes, for a quarter and three quarters of 2 s. */
#include "spin.h"

static KEEP void leaf(long turns)
{
    for (long turn = 0; turn < turns; turn++)
        __asm__ volatile("");
}

static KEEP void fixed(void)
{
    char array[2 << 20];
    leaf(100000);
    __asm__ volatile("" ::"r"(array) : "memory");
}

static KEEP void varying(long size)
{
    _Alignas(64) char aligned[64];
    char array[size];
    leaf(300000);
    __asm__ volatile("" ::"r"(array), "r"(aligned) : "memory");
}

int main(void)
{
    for (long round = 0; thread_seconds() < 2; round++) {
        fixed();
        varying((1 + round % 3) << 20);
    }
    return 0;
}
