/* A static function with the name of one in export_mix.cpp. */
#include "spin.h"

extern "C" {
static KEEP void helper()
{
    SPIN(0.1);
}

void other_file(void)
{
    helper();
    NOT_A_TAIL_CALL();
}
}
