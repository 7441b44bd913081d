/* An idle export, then a static function that does the work. Both can be renamed. */
#include "spin.h"

#ifndef WORK
#define WORK hidden_work
#endif

KEEP int idle_export(int value)
{
    return value + 1;
}

static KEEP void WORK(double seconds)
{
    SPIN(seconds);
}

KEEP void entry(double seconds)
{
    WORK(seconds);
    NOT_A_TAIL_CALL();
}
