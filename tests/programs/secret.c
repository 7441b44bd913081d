/* Keeps a secret from the environment on its stack while it works. */
#include <stdlib.h>
#include <string.h>

#include "spin.h"

int main(void)
{
    char copy[2000] = "";
    for (int i = 0; i < 40; i++)
        strncat(copy, getenv("SECRET"), 40);
    __asm__ volatile("" ::"r"(copy) : "memory");
    SPIN(0.1);
    return 0;
}
