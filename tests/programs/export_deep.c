/* Spins under 5,000 calls. Four in five are inlined, so that any sampler sees the whole stack. */
#include "spin.h"

void descend(int levels);

KEEP void bottom(void)
{
    SPIN(0.1);
}

ALWAYS_INLINE void fourth(int levels)
{
    if (levels > 1)
        descend(levels - 1);
    else
        bottom();
    NOT_A_TAIL_CALL();
}

ALWAYS_INLINE void third(int levels)
{
    fourth(levels);
}

ALWAYS_INLINE void second(int levels)
{
    third(levels);
}

ALWAYS_INLINE void first(int levels)
{
    second(levels);
}

KEEP void descend(int levels)
{
    first(levels);
}

int main(void)
{
    descend(1000);
    return 0;
}
