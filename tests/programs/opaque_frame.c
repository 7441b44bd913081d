/* Burns that many seconds in leaf(). Only a table can tell who called opaque(). */
#include <stdlib.h>

#include "spin.h"

KEEP void leaf(double seconds)
{
    SPIN(seconds);
}

KEEP void done(void)
{
    _Exit(0);
}

/* It never returns, and no plain path leads from its start to its call. */
KEEP void opaque(double seconds)
{
    static void *volatile way = &&work;
    volatile char room[200];
    room[0] = 0;
    goto *way;
other:
    room[0] = 1;
work:
    way = &&other;
    leaf(seconds + room[0]);
    done();
    __builtin_trap();
}

int main(int count, char **arguments)
{
    opaque(count > 1 ? strtod(arguments[1], NULL) : 0.1);
    return 1;
}
