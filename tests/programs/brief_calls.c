/* Spends its time entering and leaving functions. Each is called by the one below it, alone. */
#include <string.h>

#include "spin.h"

static volatile int sink;

KEEP int innermost(int value)
{
    volatile int local[4] = {value};
    return local[0] + (int)strlen((const char *)&sink);
}

KEEP int inner(int value)
{
    int first = innermost(value);
    return first + innermost(first) + value;
}

KEEP int middle(int value)
{
    volatile char large[5000];
    large[value & 15] = 1;
    return inner(value) + large[value & 15];
}

KEEP int outer(int value)
{
    volatile char sized[1 + (value & 63)];
    sized[0] = 1;
    return middle(value) + sized[0];
}

int main(void)
{
    for (int total = 0; thread_seconds() < 0.1;)
        for (int i = 0; i < 10000; i++)
            total ^= outer(i);
    return 0;
}
