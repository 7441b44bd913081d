/* inner() is inlined in middle(), and that in outer(). */
#include "spin.h"

static volatile unsigned sink;

ALWAYS_INLINE void inner(void)
{
    for (int i = 0; i < 300000; i++)
        sink += (unsigned)i;
}

ALWAYS_INLINE void middle(void)
{
    inner();
    sink++;
}

KEEP void outer(void)
{
    for (double end = thread_seconds() + 0.2; thread_seconds() < end;)
        middle();
}

int main(void)
{
    outer();
    return 0;
}
