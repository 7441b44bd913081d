/* Two jump tables, one after the other in a single loop; and an interpreter with computed gotos. */
#include "spin.h"

volatile unsigned cells[8];

#define SLOWLY(cell) cells[cell] = cells[cell] / (cells[7] | 1) + 77
// clang-format off
#define SWITCH(value, step)                                                                        \
    switch (value) {                                                                               \
    case 0: SLOWLY(0) + (step); break;                                                             \
    case 1: SLOWLY(1) * (step); break;                                                             \
    case 2: SLOWLY(2) - (step); cells[6]++; break;                                                 \
    case 3: SLOWLY(3) ^ (step); cells[5]--; break;                                                 \
    case 4: SLOWLY(4) | (step); cells[4]--; break;                                                 \
    case 5: SLOWLY(5) & (step); cells[3]++; break;                                                 \
    }
// clang-format on

KEEP void switches(unsigned count)
{
    for (unsigned i = 0; i < count; i++) { /* switches */
        SWITCH(i & 7, 3)
        SWITCH(cells[7] + (i >> 3 & 7), 5)
    }
}

KEEP void interpret(const unsigned char *code)
{
    static const void *const handlers[] = {&&stop, &&first, &&second, &&third};
    goto *handlers[*code++];
first:
    SLOWLY(0);
    goto *handlers[*code++];
second:
    SLOWLY(1) + 1;
    goto *handlers[*code++];
third:
    SLOWLY(2) + 2;
    goto *handlers[*code++];
stop:;
}

int main(void)
{
    static unsigned char code[100000];
    for (unsigned i = 0; i + 1 < sizeof code; i++)
        code[i] = 1 + i % 3;
    while (thread_seconds() < 0.2)
        switches(100000 + cells[7]);
    while (thread_seconds() < 0.4)
        interpret(code);
}
