/* twin() has the name of a function in export_mix.cpp. The test gives renamed() a hostile one. */
#include "spin.h"

static KEEP void twin(void)
{
    SPIN(0.1);
}

static KEEP void renamed(void)
{
    SPIN(0.08);
}

void library(void)
{
    twin();
    renamed();
    NOT_A_TAIL_CALL();
}
